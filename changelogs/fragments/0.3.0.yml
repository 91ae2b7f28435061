---
release_summary: |
  To upgrade from 0.1.0 or 0.2.0, take these steps. docs/upgrading.md explains each.

  1. Mend any pool monitor that reports ERROR for members that are well, since healing now believes it.
  2. Upgrade every controller and execution environment of a project together. The first run that writes to a group
     converts its record, and the old releases then refuse it.
  3. Rotate every secret that was in ``userdata``, which the old releases stored in clear.
  4. Give a ``max_size`` to each group that has autoscaling targets, and a recipe to each that 0.2.0 adopted without one.
  5. Run your playbooks with ``--check``. Defaults that were unsafe have changed, and each breaking change below says
     what to write instead.
  6. Run ``heal`` once while the members are well.
  7. If you operate the cloud, have tenants with OVN load balancers upgrade before you move their members cold.

  This release keeps the service up however the features combine, also through a host's maintenance. Your roles and
  their variables are part of a version, with canaries, steps, rollback and undo. Userdata and variables are encrypted.
  Rolling actions, snapshots of data volumes and a warm pool are new.
