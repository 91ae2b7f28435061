---
argument_specs:
  main:
    short_description: Drain compute hosts, run your tasks, enable the hosts and verify the policies
    description:
      - Works through the hosts batch by batch, and stops at the first failure with that batch still disabled.
      - Needs the admin role.
      - Sets the fact C(host_maintenance_result), with C(hosts), C(moves), C(blocked) and C(compliant).
      - Numbers, booleans and lists may be given as text, and empty text means the default.
    author: The flotilla.openstack contributors
    options:
      host_maintenance_hosts:
        description: Compute hosts, as a list or as text with commas or line breaks.
        type: raw
        required: true
      host_maintenance_state:
        description:
          - V(maintained) drains each batch, runs the tasks and enables it again, except for hosts that were already
            disabled for another reason.
          - V(drained) only drains all the hosts, and V(enabled) only enables them.
        type: str
        choices: [maintained, drained, enabled, ""]
        default: maintained
      host_maintenance_tasks:
        description:
          - A tasks file to run for each empty host, whose name it gets as C(host_maintenance_host).
          - A relative path starts at the working directory.
        type: str
        default: ""
      host_maintenance_batch_size:
        description: How many hosts are out of service at a time.
        type: raw
        default: 1
      host_maintenance_reason:
        description: Why the hosts are disabled, as Nova shows it.
        type: str
        default: Maintenance
      host_maintenance_allow_downtime:
        description: Lets running servers be stopped for their move, which a hard affinity group needs.
        type: raw
        default: false
      host_maintenance_allow_data_loss:
        description: Admits moves that lose a local disk.
        type: raw
        default: false
      host_maintenance_allow_partial:
        description: Moves what can be moved before failing on what cannot.
        type: raw
        default: false
      host_maintenance_max_parallel:
        description: How many moves run at once, if not the module's default.
        type: raw
        default: ""
      host_maintenance_timeout:
        description: Seconds that each single wait may take, if not the module's default.
        type: raw
        default: ""
      host_maintenance_cloud:
        description: The modules' C(cloud) option. Without it, C(module_defaults) or the environment decides.
        type: raw
        default: ""
