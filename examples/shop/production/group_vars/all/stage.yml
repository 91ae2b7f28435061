---
stage: production
release: "1.0"
sizes: {db: 2, web: 3, worker: 2}
