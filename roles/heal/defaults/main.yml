---
heal_max_unhealthy: ""
heal_with_volumes: ""
heal_restore_placement: true
heal_on_added: "{{ scaled_service_on_added | default('') }}"
heal_before_removal: "{{ scaled_service_before_removal | default('') }}"
heal_skip_hooks: "{{ scaled_service_skip_hooks | default('') }}"
heal_inventory_group: ""
heal_cloud: ""
heal_timeout: ""
