---
breaking_changes:
  - >-
    A rollout in a group with no health check, pool monitor or roles is refused, unless it only updates members live.
    Add a ``health_check``, or ``health_check: {type: status}`` to go by Nova's status alone.
  - So is ``state=replaced`` for more members than ``max_unavailable`` in such a group and, if it is behind a pool,
    taking a version that needs new servers. The same line mends it.
  - >-
    Only a ``scaling_group`` task with ``launch_config``, ``launch_config_version``, ``launch_spec``, ``rolling_update``
    or ``rollout`` takes a version or promotes a canary, and one that only scales does not roll. Add ``rollout: {}``.
  - >-
    The default ``method`` is ``auto``, also in stored groups, so members are updated or resized where that will do.
    For a new server at each change, give ``rolling_update`` or ``rollout`` the line ``method: replace``.
  - >-
    ``rollback`` is on, also in stored groups, unless there are data volumes or the way back would cost resized members
    their disks. To inspect a member that has failed, add ``rollback: false``.
  - >-
    A group's only member is replaced by a surge, with a new fixed address, or else not at all, and it is not resized.
    To accept an outage instead, run with ``rolling_update: {max_unavailable: 1}``.
  - >-
    Earlier, the default was stored as ``max_unavailable: 1`` in most groups, which accepts that outage. Your next task
    with ``rolling_update`` stores it as you wrote it.
  - >-
    A task that asks for a version that was rolled back fails with the code ``rolled_back``. Give it another version,
    or add ``rollout: {}`` to try that one again.
  - >-
    Members move to another ``port`` of ``load_balancers`` only if a monitor or the health check watches that port.
    Add either, or ``health_check: {type: status}``.
  - >-
    In results, ``rolling_update`` has null for a ``max_unavailable``, ``max_surge`` or ``rollback`` that was left out.
    Read them with a ``default`` filter.
  - >-
    With no health check or roles, a new server joins a pool that is in use once its port answers, or after 120 s.
    To have it join as soon as it is ACTIVE, add ``health_check: {type: status}``.
