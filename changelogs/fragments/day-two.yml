---
minor_changes:
  - scaling_group - ``rollout`` takes an ``action``, which configures, reboots, replaces or restores all members or
    named ones within the budget. The playbook ``rollout`` has it as ``rollout_action``, and runs ``rollout_roles`` on
    each drained member.
  - scaling_group - ``last``, in ``rollout`` and ``rolling_update``, names the members that go after all others.
  - scaling_group - ``warm_pool`` keeps servers built, configured and stopped, which growth and healing start first.
  - scaling_group - ``max_age`` makes an older server outdated, so that the next rollout replaces it.
  - scaling_group - a schedule of ``autoscale`` may have dates in ``from`` and ``to``.
breaking_changes:
  - The scaling roles and ``status`` refuse a variable that looks like a misspelling of one of theirs that is not set,
    such as ``rollout_member``. If it is a variable of your own, rename it.
bugfixes:
  - A deploy or rollout waits while another playbook on the same machine runs roles on a member of the group, and
    healing and scaling leave that member to it. Each could give the member traffic while the other's roles still
    restarted its service.
  - Check mode lists the replacement of a member whose live update was cut short and is taken back.
  - A server with a retained volume that finished its boot just before a scale-in is shut down before it is deleted.
