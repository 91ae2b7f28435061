---
argument_specs:
  main:
    short_description: Make one adjustment to a scaling group
    description:
      - Sets the fact C(scale_result) to what M(flotilla.openstack.scaling_adjustment) returns.
      - Its playbook also runs C(scaled_service_roles) and C(scaled_service_removal_roles) on the members.
      - Numbers and booleans may be given as text, and empty text means that the variable is not set.
    author: The flotilla.openstack contributors
    options:
      scale_group:
        description: The name of the scaling group.
        type: str
        required: true
      scale_adjustment:
        description: The count, size or percentage. Negative to shrink.
        type: raw
        required: true
      scale_adjustment_type:
        description: As O(flotilla.openstack.scaling_adjustment#module:adjustment_type).
        type: raw
      scale_min_adjustment_step:
        description: As O(flotilla.openstack.scaling_adjustment#module:min_adjustment_step).
        type: raw
      scale_cooldown:
        description: As O(flotilla.openstack.scaling_adjustment#module:cooldown).
        type: raw
      scale_ignore_cooldown:
        description: As O(flotilla.openstack.scaling_adjustment#module:ignore_cooldown).
        type: raw
      scale_request_id:
        description: As O(flotilla.openstack.scaling_adjustment#module:request_id).
        type: raw
      scale_on_added:
        description: A tasks file to run for each new server. By default C(scaled_service_on_added).
        type: str
      scale_before_removal:
        description: >-
          A tasks file to run before each server that has run is deleted. By default C(scaled_service_before_removal).
        type: str
      scale_skip_hooks:
        description: >-
          Go without roles and hooks, even if the group requires them. By default C(scaled_service_skip_hooks).
        type: raw
      scale_inventory_group:
        description: >-
          The inventory group that the members join. By default the service's, or the group's name with C(_) for C(-).
        type: str
      scale_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
      scale_timeout:
        description: How long each single wait may take. By default C(scaled_service_timeout).
        type: raw
