---
host_balance_hosts: ""
host_balance_mode: ""
host_balance_resource: ""
host_balance_threshold: ""
host_balance_max_moves: ""
host_balance_same_zone: ""
host_balance_exclude: ""
host_balance_allow_partial: ""
host_balance_max_parallel: ""
host_balance_on_timeout: ""
host_balance_timeout: ""
host_balance_report: host-balance.html
host_balance_cloud: ""
