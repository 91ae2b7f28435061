---
bugfixes:
  - From Nova 32.2, a live migration that is aborted or rolled back leaves its server in ERROR with the guest running.
    An admin's task now resets that and goes on, so ``on_timeout`` ``abort`` and ``cold`` work. So does the next run,
    if none was watching. Other roles are told what to ask an admin for.
  - A migration that was forced to complete, or is in post-copy, is followed for as long as it advances.
  - The message of a live migration's timeout no longer suggests that a busy guest's migration is about to end.
  - Healing no longer deletes a member whose guest runs on after a live migration left it in ERROR.
  - A rollout to a flavor with a smaller ephemeral disk replaces the members. It used to drain one, and then fail as its
    host refused the resize. ``server_resize`` foresees that for a flavor with no ephemeral disk.
  - A boot that fails on each host of a cloud with fewer than 3 gives the code ``boot_failed`` and tries no fallback.
    It used to give ``no_host``.
  - A server with a volume in an error state is no longer stopped for a cold migration, a resize or a shelving that
    Nova cannot finish.
breaking_changes:
  - A member in ERROR whose guest runs and passes a health check other than ``status`` is healthy, and is not healed.
    To replace it all the same, use ``scaling_group_member`` with ``state=replaced``.
