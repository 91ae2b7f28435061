---
standby_enabled: true
standby_on_added: ""
standby_before_removal: ""
standby_skip_hooks: ""
standby_inventory_group: ""
standby_cloud: ""
standby_timeout: ""
