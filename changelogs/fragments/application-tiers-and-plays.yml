---
major_changes:
  - >-
    ``scaled_services`` describes every tier of a service. ``deploy`` checks them all first and takes them in the order
    of ``after``. The other playbooks find their group's cloud, roles and hooks there.
minor_changes:
  - >-
    Each batch of members gets a play of its own, and a run with nothing to do prints less than 30 lines. ``--limit`` no
    longer keeps the roles from a member that is due for them, and a removed member leaves the playbook's inventory.
breaking_changes:
  - >-
    A playbook of the collection that is run directly now reads ``group_vars``, ``host_vars`` and plugins in the working
    directory, as one that lies there would. Run it from your project's folder.
  - >-
    ``deploy`` refuses a variable that looks like one of its settings and has no effect, such as ``scaled_service_role``
    or ``-e rollout_canary=1``. Correct or rename it, as the message says.
bugfixes:
  - >-
    In the members' roles and in an import's variables, ``playbook_dir``, ``files/``, ``templates/`` and lookups were
    the collection's. They are now yours.
  - "``scaled_service_member`` and ``scaled_service_members`` are defined in later plays and by the inventory plugin."
  - With several imports of ``deploy``, the published result was only the last one's.
  - A handler that a failed or killed run had notified never ran. The next run of the roles now runs it.
