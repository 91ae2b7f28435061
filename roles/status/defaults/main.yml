---
status_group: ""
status_health: true
status_report: fleet-status.html
status_fail_on: []
status_cloud: ""
