---
power_on_added: "{{ scaled_service_on_added | default('') }}"
power_before_removal: "{{ scaled_service_before_removal | default('') }}"
power_skip_hooks: "{{ scaled_service_skip_hooks | default('') }}"
power_inventory_group: ""
power_cloud: ""
power_timeout: ""
