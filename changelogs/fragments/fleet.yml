---
minor_changes:
  - host_balance - a new module, role and playbook (``balance``) spread or pack the hosts' load without breaking a
    policy.
  - host_drain, server_migrate - added ``to_hosts``, ``prefer_hosts``, ``same_zone`` and ``allow_downtime_for``. A
    move that leaves its zone warns, and has ``crosses_zones``.
  - host_drain - added ``exclude``, ``stop_blocked``, ``on_blocked``, ``max_moves``, ``keep_disabled``, ``remember``,
    and the states ``prepared`` and ``restored``.
  - server_migrate - added ``placements``, which sends servers to hosts of their own as one plan.
  - A server's owner can set its metadata item ``flotilla:migration`` to ``cold`` or ``never``.
  - host_maintenance - prefers finished hosts, and has ``restore``, ``on_blocked``, ``skip_if``, ``before_move`` and
    ``after_move``. Its result has ``done``, ``failed`` and ``pending``, and check mode forecasts the whole run
    through the new module ``host_maintenance_info``.
  - server_group_compliance_info - returns ``unfinished_moves`` and ``scope``. The table and the page show members
    that are in ERROR or on a host that is down, and the page each member's status, the cloud and the project.
bugfixes:
  - host_maintenance - a host that the role found disabled for something else was enabled afterwards, and its reason
    erased. It now stays disabled, and the run says so.
  - Shelving a suspended or paused server now says that its memory is lost, in the refusal and in a warning.
