---
major_changes:
  - scaling_group - the new option ``vars`` and the files of the roles are part of a version. A change drains each
    member, runs its roles again and checks it, on the same server, with budgets, canaries and rollback.
minor_changes:
  - scaling modules - a group and its members have ``version``, and results list the members that were ``configured``.
breaking_changes:
  - deploy - a changed role is now a new version, which a group with ``rolling_update`` rolls out. For a group of one,
    add ``max_unavailable`` or ``max_surge`` to that.
  - deploy - a member that serves is drained before its first roles run, within the budget. To give roles to a group
    of one, set ``max_unavailable`` to 1 in its ``rolling_update``.
  - members inventory - ``GROUP_version_N``, like messages and ``stable_version``, goes by the group's ``version``.
    For the launch configuration's number, use ``keyed_groups`` on ``flotilla_member.launch_config_version``.
bugfixes:
  - scaling_group - a member that was unhealthy before its resize no longer counts against the version.
