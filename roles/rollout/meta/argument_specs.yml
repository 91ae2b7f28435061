---
argument_specs:
  main:
    short_description: Update, configure, reboot, replace or restore a scaling group's members batch by batch
    description:
      - The amounts given here go over the group's C(rolling_update) for this rollout, and are not stored.
      - Sets the fact C(rollout_result) to what M(flotilla.openstack.scaling_group) returns, over all batches.
      - Its playbook also runs C(scaled_service_roles) and C(scaled_service_removal_roles) on the members.
      - Numbers and booleans may be given as text, and empty text means that the variable is not set.
    author: The flotilla.openstack contributors
    options:
      rollout_group:
        description: The name of the scaling group.
        type: str
        required: true
      rollout_launch_config:
        description: Another launch configuration for the group to use from now on.
        type: str
      rollout_launch_config_version:
        description: A version of the launch configuration to pin the group to. V(latest) lifts the pin.
        type: raw
      rollout_expected_version:
        description:
          - The group's C(version_id) that a plan showed. If the group would take another, the role fails first.
          - It also takes the number C(version), which a version that is released after the plan may get too.
        type: raw
      rollout_max_unavailable:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.max_unavailable).
        type: raw
      rollout_max_surge:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.max_surge).
        type: raw
      rollout_pause:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.pause).
        type: raw
      rollout_canary:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.canary).
        type: raw
      rollout_rollback:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.rollback).
        type: raw
      rollout_method:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.method).
        type: str
      rollout_drifted:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.drifted).
        type: raw
      rollout_undo:
        description: Go back to the version before, recipe and variables alike.
        type: raw
      rollout_action:
        description: As O(flotilla.openstack.scaling_group#module:rollout.action).
        type: str
      rollout_members:
        description: The members for the action, in order. By default all.
        type: raw
      rollout_last:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.last).
        type: raw
      rollout_request_id:
        description: As O(flotilla.openstack.scaling_group#module:rollout.request_id).
        type: raw
      rollout_snapshot:
        description: As O(flotilla.openstack.scaling_group#module:rollout.snapshot).
        type: raw
      rollout_force:
        description: As O(flotilla.openstack.scaling_group#module:rollout.force).
        type: raw
      rollout_roles:
        description:
          - Roles to run on each drained member, such as one that installs patches. Only the playbook can run them.
          - For V(configure) they take the place of the group's roles. For V(reboot) they run before the shutdown.
        type: raw
      rollout_steps:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.steps).
        type: raw
      rollout_verify:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update.verify).
        type: raw
      rollout_prometheus:
        description: As O(flotilla.openstack.scaling_group#module:prometheus). By default C(scaled_service_prometheus).
        type: raw
      rollout_on_added:
        description: A tasks file to run for each new server. By default C(scaled_service_on_added).
        type: str
      rollout_before_removal:
        description: >-
          A tasks file to run before each server that has run is deleted. By default C(scaled_service_before_removal).
        type: str
      rollout_skip_hooks:
        description: >-
          Go without roles and hooks, even if the group requires them. By default C(scaled_service_skip_hooks).
        type: raw
      rollout_inventory_group:
        description: >-
          The inventory group that the members join. By default the service's, or the group's name with C(_) for C(-).
        type: str
      rollout_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
      rollout_timeout:
        description: How long each single wait may take. By default C(scaled_service_timeout).
        type: raw
