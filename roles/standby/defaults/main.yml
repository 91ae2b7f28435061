---
standby_enabled: true
standby_on_added: "{{ scaled_service_on_added | default('') }}"
standby_before_removal: "{{ scaled_service_before_removal | default('') }}"
standby_skip_hooks: "{{ scaled_service_skip_hooks | default('') }}"
standby_inventory_group: ""
standby_cloud: ""
standby_timeout: ""
