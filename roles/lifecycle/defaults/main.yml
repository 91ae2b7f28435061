---
lifecycle_later_options: {}
lifecycle_on_added: ""
lifecycle_before_removal: ""
lifecycle_inventory_group: ""
lifecycle_result_name: lifecycle_result
lifecycle_code: invalid_input
lifecycle_skip_hooks: ""
