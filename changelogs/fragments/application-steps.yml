---
minor_changes:
  - >-
    scaling_group - ``steps`` and ``verify``, in ``rolling_update`` and ``rollout``, release a version step by step.
    Each step is judged by the members' health and by your queries to ``prometheus``, and the release goes on, rolls
    back, or is held with the new code ``inconclusive``. Results have ``scaling_group.step``.
bugfixes:
  - >-
    scaling_group - a task that grew a group with a pool, and had a ``canary`` that took in the new members, was refused
    because they had no address yet.
