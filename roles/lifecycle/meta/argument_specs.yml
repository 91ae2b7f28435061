---
argument_specs:
  main:
    short_description: Call a scaling module and run its hooks, for the other roles
    description:
      - This is a part of the roles that change a scaling group, such as scaled_service and scale. Use those.
    author: The flotilla.openstack contributors
    options:
      lifecycle_module:
        description: The module to call.
        type: str
        required: true
      lifecycle_options:
        description: The module's options.
        type: dict
        required: true
      lifecycle_later_options:
        description: Options that differ after the first call.
        type: dict
        default: {}
      lifecycle_on_added:
        description: The hook for added members.
        type: str
      lifecycle_before_removal:
        description: The removal hook.
        type: str
      lifecycle_inventory_group:
        description: The inventory group that the members join.
        type: str
      lifecycle_result_name:
        description: The fact that gets the result.
        type: str
        default: lifecycle_result
      lifecycle_skip_hooks:
        description: Whether to go without roles and hooks.
        type: raw
