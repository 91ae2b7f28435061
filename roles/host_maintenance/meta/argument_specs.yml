---
argument_specs:
  main:
    short_description: Drain compute hosts, run your tasks, enable the hosts and verify the policies
    description:
      - Works through the hosts batch by batch, and stops at the first failure with that batch still disabled.
      - Servers go to finished hosts of their zone where they can. Check mode forecasts the whole run.
      - Needs the admin role.
      - Sets the fact C(host_maintenance_result), with C(hosts), C(done), C(failed), C(pending), C(skipped), C(moves),
        C(blocked), C(left) and C(compliant).
      - Numbers, booleans and lists may be given as text, and empty text means the default.
    author: The flotilla.openstack contributors
    options:
      host_maintenance_hosts:
        description: Compute hosts, as a list or as text with commas or line breaks.
        type: raw
        required: true
      host_maintenance_state:
        description:
          - V(maintained) drains each batch, runs the tasks and enables it again.
          - V(drained) only drains all the hosts, and V(enabled) only enables them.
          - A host that was disabled for another reason keeps it, and stays disabled. V(enabled) without
            O(host_maintenance_reason) knows that only of a host that a drain found so.
        type: str
        default: maintained
      host_maintenance_tasks:
        description:
          - A tasks file to run for each empty host, whose name it gets as C(host_maintenance_host).
          - A relative path starts at the working directory.
        type: str
        default: ""
      host_maintenance_skip_if:
        description:
          - A tasks file to run for each host before any is touched. It gets C(host_maintenance_host).
          - If it sets the fact C(host_maintenance_skip) to true, the host counts as done.
        type: str
        default: ""
      host_maintenance_before_move:
        description:
          - A tasks file to run before each move, once for each of its servers. With a hook, moves go one at a time.
          - It gets C(host_maintenance_move), with C(server), C(name), C(project_id), C(source), C(destination) and
            C(method).
        type: str
        default: ""
      host_maintenance_after_move:
        description: As O(host_maintenance_before_move), but after the move, however its C(status) says it ended.
        type: str
        default: ""
      host_maintenance_restore:
        description:
          - Puts every server back on its host at the end, also those that an earlier, unfinished run has moved.
          - Give it to both V(drained) and V(enabled) to have the same there.
        type: raw
        default: false
      host_maintenance_on_blocked:
        description: With V(skip), a host with a blocked server is left as it is and listed in C(failed).
        type: str
        default: fail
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
      host_maintenance_allow_downtime_for:
        description: As O(flotilla.openstack.host_drain#module:allow_downtime_for).
        type: raw
        default: ""
      host_maintenance_exclude:
        description: As O(flotilla.openstack.host_drain#module:exclude).
        type: raw
        default: ""
      host_maintenance_stop_blocked:
        description: As O(flotilla.openstack.host_drain#module:stop_blocked).
        type: raw
        default: false
      host_maintenance_to_hosts:
        description: As O(flotilla.openstack.host_drain#module:to_hosts).
        type: raw
        default: ""
      host_maintenance_prefer_hosts:
        description: As O(flotilla.openstack.host_drain#module:prefer_hosts).
        type: raw
        default: ""
      host_maintenance_same_zone:
        description: As O(flotilla.openstack.host_drain#module:same_zone).
        type: raw
        default: false
      host_maintenance_make_room:
        description: As O(flotilla.openstack.host_drain#module:make_room).
        type: raw
        default: ""
      host_maintenance_allow_data_loss:
        description: Admits moves that lose a local disk, or the memory of a paused or suspended server.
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
      host_maintenance_on_timeout:
        description: As O(flotilla.openstack.host_drain#module:on_timeout).
        type: str
        default: ""
      host_maintenance_timeout:
        description: Seconds that each single wait may take, if not the module's default.
        type: raw
        default: ""
      host_maintenance_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
        default: ""
