---
argument_specs:
  main:
    short_description: Stop or start the servers of a scaling group
    description:
      - Sets the fact C(power_result) to what M(flotilla.openstack.scaling_group) returns.
      - Roles and hooks run only for servers that are made or deleted on the way, such as one for an empty slot.
      - Numbers and booleans may be given as text, and empty text means that the variable is not set.
    author: The flotilla.openstack contributors
    options:
      power_group:
        description: The name of the scaling group.
        type: str
        required: true
      power_state:
        description: As O(flotilla.openstack.scaling_group#module:power).
        type: str
        required: true
      power_on_added:
        description: A tasks file to run for each new server. By default C(scaled_service_on_added).
        type: str
      power_before_removal:
        description: >-
          A tasks file to run before each server that has run is deleted. By default C(scaled_service_before_removal).
        type: str
      power_skip_hooks:
        description: >-
          Go without roles and hooks, even if the group requires them. By default C(scaled_service_skip_hooks).
        type: raw
      power_inventory_group:
        description: >-
          The inventory group that the members join. By default the service's, or the group's name with C(_) for C(-).
        type: str
      power_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
      power_timeout:
        description: How long each single wait may take. By default C(scaled_service_timeout).
        type: raw
