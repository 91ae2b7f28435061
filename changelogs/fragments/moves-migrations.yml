---
minor_changes:
  - >-
    Moves - ``on_timeout`` aborts a slow live migration, forces it to complete, or migrates the server cold.
  - >-
    Moves - progress shows a host's queue and the memory that remains, and ``max_parallel`` is spread over the
    hosts.
  - >-
    Moves - plans and check mode take account of traits, devices and nested providers in Placement, and of vTPMs.
  - >-
    Moves - ``moves`` and ``blocked`` have ``project_id``. A message gives each cause once, with the owner and a
    lock's reason.
  - >-
    host_drain, server_migrate - with ``allow_downtime``, evacuate a hard affinity group wherever Nova allows it.
  - >-
    host_drain - reads only the servers and groups that it touches, and warns of a live migration when it enables a
    host.
bugfixes:
  - >-
    Moves - one that outlasts ``timeout`` keeps its slot, is reported as ``in_progress`` and not as ``failed``, and
    is taken up by the next run. Time in a host's queue no longer counts.
  - >-
    Moves - no group is shelved for a host that lacks its trait or device, or that a hidden zone pin may rule out.
  - >-
    Moves - a live migration that fails on one destination tries another.
  - >-
    Moves - a server that shows its old host after a completed migration is not moved again.
  - >-
    Moves - a manager on a cloud before Nova 32 is told that migrating needs the admin role.
  - >-
    Moves - two runs of one task no longer both shelve or unshelve a server.
  - >-
    Moves - a module whose ``ansible-playbook`` was killed begins no further move.
