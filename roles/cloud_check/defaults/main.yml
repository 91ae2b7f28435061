---
cloud_check_probe: false
cloud_check_cloud: ""
