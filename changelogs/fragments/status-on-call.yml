---
minor_changes:
  - status role - opens with how many members serve, who holds each group's lease and the command to run next. It
    tells a running, a failed and a killed run apart, shows trial servers, and gives the size and age of what is
    retained. docs/tenants/incident.md says what to do about each finding.
  - status role - ``status_fail_on`` fails the play on any of ``not_serving``, ``drift``, ``outdated``, ``unfinished``
    and ``retained``, after it has shown and written everything. AWX's survey asks for it.
  - scaling_group_info - a member has ``serving``, ``why_not_serving`` and ``meant_to_serve``. A group has ``serving``,
    ``lease``, ``last_run``, ``next``, ``next_reason``, ``unfinished`` and ``trials``. The result has ``unreadable``.
    With ``must_exist``, a name that is no group's fails.
  - A member's ``drift_details`` and the warning about drift name what differs, such as the security group that was
    added.
  - A run that waits for a lease says whose it is. For that, a lease stores the names of the cloud user and of the
    machine, which the project's readers can see.
breaking_changes:
  - status role - a ``status_group`` that names no group fails the play. To ask whether a group exists, use
    ``scaling_group_info``.
  - status role, status_table and status_html filters - the lines and columns have changed, and the summary is the first
    line. In place of reading the text, use ``status_fail_on`` or ``status_result``. The filters need a result of this
    release's ``scaling_group_info``.
  - scaling_group_info - ``owed`` no longer lists a version that was rolled back or undone. Read ``rolled_back``.
bugfixes:
  - status role - no longer says that work is owed after a finished rollback, or that a member is being replaced after a
    surge has failed.
  - status role - without ``status_group``, it reads the clouds that the tiers of ``scaled_services`` name.
