---
requires_ansible: ">=2.15.0"
action_groups:
  # group/flotilla.openstack.openstack covers this collection and, where it is installed, openstack.cloud.
  openstack:
    - metadata:
        extend_group:
          - openstack.cloud.openstack
    - cloud_check
    - converge
    - host_balance
    - host_drain
    - host_maintenance_info
    - launch_config
    - launch_config_info
    - maintain
    - scaling_adjustment
    - scaling_group
    - scaling_group_adopt
    - scaling_group_autoscale
    - scaling_group_heal
    - scaling_group_info
    - scaling_group_member
    - scaling_group_snapshot
    - server_group_compliance
    - server_group_compliance_info
    - server_migrate
    - server_resize
    - service_tiers
  # For the collection's roles alone. Under this key they set `cloud` without hiding any of the user's module_defaults.
  role_cloud:
    - cloud_check
    - host_balance
    - scaling_group_info
    - server_group_compliance
    - server_group_compliance_info
