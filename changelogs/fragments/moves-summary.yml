---
bugfixes:
  - Moves - a run looks again after marking a server, and steps back if another has marked or moved it meanwhile.
minor_changes:
  - server_migrate, server_resize, host_drain, server_group_compliance - return ``summary``, and a ``code`` on failure,
    which is ``forbidden`` only if the credentials' role is all that stands in the way.
