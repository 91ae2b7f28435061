---
minor_changes:
  - The module, role and playbook ``cloud_check`` tell which features work on a cloud with the given credentials, and the remedy for those that do not.
bugfixes:
  - On a cloud without routers or security groups, only the options that need them are refused. Every task used to fail.
  - A boot under a hard policy that loses a race waits until its peers run, and then tries again.
  - With unified limits, a limit that is not registered is no longer taken for a quota of 0.
  - Where replies have no ``Date`` header, leases go by Keystone's clock and not by the controller's.
  - A call that an application credential's access rules forbid is named with its rule, and optional reads are skipped.
  - On a routed network, health checks and results get the address that a port is given at the boot.
  - A full image quota, a cell that is down and a cloud that wants unique server names each get a message with the way out.
