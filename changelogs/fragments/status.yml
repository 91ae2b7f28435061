---
minor_changes:
  - status - a new playbook and role that show every scaling group with its members, owed work and history, as tables
    and as a page. The filters ``status_table`` and ``status_html`` do the same for a result of ``scaling_group_info``.
