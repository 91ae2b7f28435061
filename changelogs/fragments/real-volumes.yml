---
minor_changes:
  - Members list their ``volumes`` with name, id, size and path, in results, the inventory and ``flotilla_member``.
  - With ``substitute``, ``%volume:NAME%`` becomes that data volume's path under ``/dev/disk/by-id``.
breaking_changes:
  - A slot keeps the order of its data volumes, and gets a new one last, wherever the recipe lists it. In userdata,
    set ``substitute`` and write ``%volume:NAME%`` in place of a device name.
bugfixes:
  - The cluster example finds its volume by id. With a swap or an ephemeral disk it took another disk for it.
  - "``boot_from_volume`` works with the snapshot of a server that booted from a volume."
  - An attached volume in ``error_extending`` no longer blocks healing and rollouts, nor does a boot volume that Cinder
    failed to delete.
  - A member with a volume in error is not resized. Nova would stop it, and then fail.
