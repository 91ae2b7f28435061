---
stage: staging
release: "1.0"
sizes: {db: 1, web: 2, worker: 1}
