---
host_maintenance_state: maintained
host_maintenance_tasks: ""
host_maintenance_batch_size: 1
host_maintenance_reason: Maintenance
host_maintenance_allow_downtime: false
host_maintenance_allow_data_loss: false
host_maintenance_allow_partial: false
host_maintenance_max_parallel: ""
host_maintenance_timeout: ""
host_maintenance_cloud: ""
