---
breaking_changes:
  - >-
    scaling modules - a server with a disk that outlives it is deleted only once it has stopped. If it does not, as on a
    host that is down, the task fails with ``not_stopped``. Have the host powered off, and give the server's id in
    ``fenced`` (``scaled_service_fenced`` for the roles). Unrescue a rescued one first.
bugfixes:
  - >-
    scaling modules - a rollout, healing, a scale-in or a teardown cut the power of a server whose volume was kept, and
    lost its last writes. It is now shut down first, as is an adopted server before its root disk is saved.
  - >-
    scaling modules - the volume of a server whose host was down for Nova passed to its successor while the old guest
    could still write to it.
