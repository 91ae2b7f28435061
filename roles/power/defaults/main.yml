---
power_on_added: ""
power_before_removal: ""
power_skip_hooks: ""
power_inventory_group: ""
power_cloud: ""
power_timeout: ""
