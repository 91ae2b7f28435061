---
argument_specs:
  main:
    short_description: Deploy or remove a launch configuration and a scaling group, from one description
    description:
      - The members join the play's inventory by their floating IP, and hooks run as they come and go.
      - On an existing group, a variable that is not set keeps the stored setting.
      - Sets the fact C(scaled_service_result) to what M(flotilla.openstack.scaling_group) returns.
      - Numbers and booleans may be given as text, and empty text means that the variable is not set.
    author: The flotilla.openstack contributors
    options:
      scaled_services:
        description:
          - The tiers of a service, by the names of their scaling groups.
          - A tier's keys are the variables below without their prefix, and C(after), the tiers that come before it.
          - The variables below then hold for every tier that does not set them.
        type: raw
      scaled_service_name:
        description: The name of the scaling group. With O(scaled_services), the one tier to act on.
        type: str
      scaled_service_state:
        description: >-
          V(present) or V(absent). V(absent) also deletes a launch configuration that is described here and that no
          group uses.
        type: str
        default: present
      scaled_service_purge:
        description: With V(absent), also delete what the group retains.
        type: raw
        default: false
      scaled_service_launch_config:
        description: The options of M(flotilla.openstack.launch_config), to publish.
        type: dict
        default: {}
      scaled_service_image:
        description: Goes over C(image) in O(scaled_service_launch_config), for surveys.
        type: raw
      scaled_service_flavor:
        description: Goes over C(flavor) in O(scaled_service_launch_config), for surveys.
        type: raw
      scaled_service_network:
        description: Goes over C(network) in O(scaled_service_launch_config), for surveys.
        type: raw
      scaled_service_key_name:
        description: Goes over C(key_name) in O(scaled_service_launch_config), for surveys.
        type: raw
      scaled_service_launch_config_name:
        description: >-
          The name to publish under, by default the group's. If nothing is described, an existing configuration to use.
        type: str
      scaled_service_launch_config_version:
        description: As O(flotilla.openstack.scaling_group#module:launch_config_version).
        type: raw
      scaled_service_floating_ip:
        description: As O(flotilla.openstack.scaling_group#module:floating_ip).
        type: raw
      scaled_service_floating_ip_network:
        description: Goes over C(network) in O(scaled_service_floating_ip), for surveys.
        type: str
      scaled_service_fixed_ips:
        description: As O(flotilla.openstack.scaling_group#module:fixed_ips).
        type: raw
      scaled_service_power:
        description: As O(flotilla.openstack.scaling_group#module:power).
        type: raw
      scaled_service_dns:
        description: As O(flotilla.openstack.scaling_group#module:dns).
        type: raw
      scaled_service_dns_zone:
        description: Goes over C(zone) in O(scaled_service_dns), for surveys.
        type: str
      scaled_service_desired_capacity:
        description: As O(flotilla.openstack.scaling_group#module:desired_capacity).
        type: raw
      scaled_service_initial_capacity:
        description: As O(flotilla.openstack.scaling_group#module:initial_capacity).
        type: raw
      scaled_service_min_size:
        description: As O(flotilla.openstack.scaling_group#module:min_size).
        type: raw
      scaled_service_max_size:
        description: As O(flotilla.openstack.scaling_group#module:max_size).
        type: raw
      scaled_service_security_group_rules:
        description: As O(flotilla.openstack.scaling_group#module:security_group_rules).
        type: raw
      scaled_service_placement:
        description: As O(flotilla.openstack.scaling_group#module:placement).
        type: raw
      scaled_service_availability_zones:
        description: As O(flotilla.openstack.scaling_group#module:availability_zones).
        type: raw
      scaled_service_fallback:
        description: As O(flotilla.openstack.scaling_group#module:fallback).
        type: raw
      scaled_service_load_balancers:
        description: As O(flotilla.openstack.scaling_group#module:load_balancers).
        type: raw
      scaled_service_pool:
        description: One pool in place of O(scaled_service_load_balancers), for surveys.
        type: str
      scaled_service_pool_port:
        description: The members' port in O(scaled_service_pool).
        type: raw
      scaled_service_termination_policy:
        description: As O(flotilla.openstack.scaling_group#module:termination_policy).
        type: raw
      scaled_service_rolling_update:
        description: As O(flotilla.openstack.scaling_group#module:rolling_update).
        type: raw
      scaled_service_health_check:
        description: As O(flotilla.openstack.scaling_group#module:health_check).
        type: raw
      scaled_service_autoscale:
        description: As O(flotilla.openstack.scaling_group#module:autoscale).
        type: raw
      scaled_service_warm_pool:
        description: As O(flotilla.openstack.scaling_group#module:warm_pool).
        type: raw
      scaled_service_max_age:
        description: As O(flotilla.openstack.scaling_group#module:max_age).
        type: raw
      scaled_service_heal:
        description: As O(flotilla.openstack.scaling_group#module:heal).
        type: raw
      scaled_service_roles:
        description:
          - The names of roles to run on each new server and for each new version, before O(scaled_service_on_added).
          - They need a play of their own, so they work in the collection's playbooks and where those are imported.
        type: raw
        default: []
      scaled_service_vars:
        description:
          - The variables of the application. With the files of the roles they belong to the group's version.
          - They are stored encrypted. A member's roles get those of the version that it is to run.
        type: raw
      scaled_service_prometheus:
        description: As O(flotilla.openstack.scaling_group#module:prometheus). C(rollout) and C(autoscale) use it too.
        type: raw
      scaled_service_removal_roles:
        description: The names of roles to run on each running server, before it is deleted.
        type: raw
        default: []
      scaled_service_connect_timeout:
        description: How long the roles wait for SSH. By default 5m, and at most 1m for the removal roles.
        type: raw
      scaled_service_cloud_init_timeout:
        description: >-
          How long the roles wait for cloud-init to end. By default 30m, and at most 5m on a server that has served.
          With 0 they neither wait nor look at its errors.
        type: raw
      scaled_service_remove_unreachable:
        description: >-
          Whether a member that cannot be reached goes without its removal roles. By default only one that is
          healed does.
        type: raw
      scaled_service_fenced:
        description: >-
          The ids of servers whose hosts are powered off, as a list or with commas. Their volumes pass on although they
          were not seen to stop. It holds for every role that removes or replaces members.
        type: raw
      scaled_service_require_hooks:
        description: >-
          Whether a later run with no roles or hooks at all may remove no member. Roles turn it on. Those that the group
          has had are required in any case, until a run has V(false) here and O(scaled_service_skip_hooks).
        type: raw
      scaled_service_skip_hooks:
        description: Go without roles and hooks, even if the group requires them.
        type: raw
      scaled_service_on_added:
        description: A tasks file to run for each new server. It gets C(scaled_service_member).
        type: str
      scaled_service_before_removal:
        description: A tasks file to run before each server that has run is deleted. It gets C(scaled_service_member).
        type: str
      scaled_service_inventory_group:
        description: The inventory group that the members join. By default the group's name, with C(_) for C(-).
        type: str
      scaled_service_cloud:
        description: The cloud to use, in the other roles too. Give other connection options through C(module_defaults).
        type: raw
      scaled_service_timeout:
        description: How long each single wait may take. The other scaling roles use it too.
        type: raw
