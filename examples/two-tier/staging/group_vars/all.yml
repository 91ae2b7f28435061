---
stage: staging
sizes: {bastion: 1, app: 1, web: 1}
