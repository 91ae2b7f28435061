---
argument_specs:
  main:
    short_description: Size a scaling group for its load and its schedules
    description:
      - Sets the fact C(autoscale_result) to what M(flotilla.openstack.scaling_group_autoscale) returns.
      - Its playbook also runs C(scaled_service_roles) and C(scaled_service_removal_roles) on the members.
      - Numbers and booleans may be given as text, and empty text means that the variable is not set.
    author: The flotilla.openstack contributors
    options:
      autoscale_group:
        description: The name of the scaling group.
        type: str
        required: true
      autoscale_prometheus:
        description: As O(flotilla.openstack.scaling_group_autoscale#module:prometheus).
        type: raw
      autoscale_values:
        description: As O(flotilla.openstack.scaling_group_autoscale#module:values). It may be given as YAML text.
        type: raw
      autoscale_require_values:
        description: Fail at the end if a target had no good value, so that whatever runs the evaluations reports it.
        type: raw
      autoscale_on_added:
        description: A tasks file to run for each new server. By default C(scaled_service_on_added).
        type: str
      autoscale_before_removal:
        description: >-
          A tasks file to run before each server that has run is deleted. By default C(scaled_service_before_removal).
        type: str
      autoscale_skip_hooks:
        description: >-
          Go without roles and hooks, even if the group requires them. By default C(scaled_service_skip_hooks).
        type: raw
      autoscale_inventory_group:
        description: >-
          The inventory group that the members join. By default the service's, or the group's name with C(_) for C(-).
        type: str
      autoscale_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
      autoscale_timeout:
        description: How long each single wait may take. By default C(scaled_service_timeout).
        type: raw
