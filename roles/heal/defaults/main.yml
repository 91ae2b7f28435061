---
heal_max_unhealthy: ""
heal_with_volumes: ""
heal_restore_placement: true
heal_on_added: ""
heal_before_removal: ""
heal_skip_hooks: ""
heal_inventory_group: ""
heal_cloud: ""
heal_timeout: ""
