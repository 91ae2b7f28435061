---
argument_specs:
  main:
    short_description: Replace a scaling group's unhealthy members and restore its placement policy
    description:
      - Never takes a new version. The policy is restored by live migration, if the credentials allow that.
      - >-
        Sets the fact C(heal_result) to what M(flotilla.openstack.scaling_group_heal) returns, with C(compliant) and
        C(moves).
      - Its playbook also runs C(scaled_service_roles) and C(scaled_service_removal_roles) on the members.
      - Numbers and booleans may be given as text, and empty text means that the variable is not set.
    author: The flotilla.openstack contributors
    options:
      heal_group:
        description: The name of the scaling group.
        type: str
        required: true
      heal_max_unhealthy:
        description: As O(flotilla.openstack.scaling_group_heal#module:max_unhealthy).
        type: raw
      heal_with_volumes:
        description: As O(flotilla.openstack.scaling_group_heal#module:with_volumes).
        type: raw
      heal_restore_placement:
        description: Whether to move members that break a hard policy.
        type: raw
        default: true
      heal_on_added:
        description: A tasks file to run for each new server. By default C(scaled_service_on_added).
        type: str
      heal_before_removal:
        description: >-
          A tasks file to run before each server that has run is deleted. By default C(scaled_service_before_removal).
        type: str
      heal_skip_hooks:
        description: >-
          Go without roles and hooks, even if the group requires them. By default C(scaled_service_skip_hooks).
        type: raw
      heal_inventory_group:
        description: >-
          The inventory group that the members join. By default the service's, or the group's name with C(_) for C(-).
        type: str
      heal_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
      heal_timeout:
        description: How long each single wait may take. By default C(scaled_service_timeout).
        type: raw
