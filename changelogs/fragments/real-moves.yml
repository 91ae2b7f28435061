---
bugfixes:
  - From Nova 32.2, a live migration that is aborted or rolled back leaves its server in ERROR with the guest running.
    An admin's task now resets that and goes on, so ``on_timeout`` ``abort`` and ``cold`` work. So does the next run,
    if none was watching. Other roles are told what to ask an admin for.
  - A migration that was forced to complete, or is in post-copy, is followed for as long as it advances.
  - The message of a live migration's timeout no longer suggests that a busy guest's migration is about to end.
