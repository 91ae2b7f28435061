---
minor_changes:
  - >-
    scaling_group_snapshot - a new module that takes, prunes and deletes sets of snapshots of a group's data volumes.
  - >-
    scaling_group - the group's snapshots, and their volumes, outlive it and show in ``retained``. ``purge`` deletes
    them.
  - cloud_check - the feature ``snapshots``, and the quota of that name.
bugfixes:
  - >-
    scaling_group, scaling_group_heal, scaling_group_member - a member whose data volume was swapped for another by hand
    no longer gets the old one back. The task is refused, and names both volumes.
