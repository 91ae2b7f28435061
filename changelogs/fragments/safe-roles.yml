---
breaking_changes:
  - Every role and playbook uses ``scaled_service_cloud`` unless its own ``_cloud`` variable is set. If maintenance,
    balancing or compliance need another login, set ``host_maintenance_cloud`` and the like.
  - A role is refused if the inventory plugin has read another project or region. Set ``scaled_service_cloud`` to the
    inventory's cloud, or use another inventory.
  - No server is added without the group's roles or added hook, nor removed without its removal hook, even with
    ``require_hooks`` off. Give every run the hooks, healing and autoscaling included, or set ``skip_hooks``.
  - A role in a play of several hosts acts once for those that give it the same variables. To scale by one for each
    host, give their number as ``scale_adjustment``.
  - A new server whose roles failed, and that has never served, is made afresh by the next run with roles. To mend it in
    place, protect the member first.
security_fixes:
  - The roles and ``trust_new_servers`` honour ``StrictHostKeyChecking yes`` in the SSH configuration, and the known key
    of an adopted server. The roles take a new server's host keys from its console log where cloud-init prints them.
minor_changes:
  - A run that changes something prints its project and region, and modules return them as ``project`` and ``region``.
  - The scaling roles share ``scaled_service_timeout`` and ``scaled_service_inventory_group``.
  - The roles' variables take durations with units, and choices in any case.
  - The playbook ``status`` publishes a result, with the names of the groups.
bugfixes:
  - Every role's result has ``msg`` and ``code`` after any failure, such as a wrong image or a wrong variable. A module
    that dies has the code ``defect``.
  - A new member whose roles failed counts as down, so replacing it needs no room in the budget.
