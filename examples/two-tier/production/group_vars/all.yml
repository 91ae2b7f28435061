---
stage: production
sizes: {bastion: 1, app: 2, web: 2}
