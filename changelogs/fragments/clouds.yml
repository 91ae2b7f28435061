---
minor_changes:
  - >-
    The module, role and playbook ``cloud_check`` tell which features work on a cloud with the given credentials,
    and the remedy for those that do not.
bugfixes:
  - >-
    On a cloud without routers or security groups every task failed. Now only the options that need them are refused.
  - >-
    Groups work on routed networks, where a port gets its address only at the boot.
  - >-
    With several schedulers, a boot under a hard policy that loses a race no longer fails as if no host had room.
  - >-
    A boot that finds no host is no longer reported without its reason when Nova is slow to record that.
  - >-
    Where replies have no ``Date`` header, a controller whose clock is fast no longer takes over a live lease.
  - >-
    With unified limits, a limit that is not registered is no longer taken for a quota of 0.
  - >-
    A full image quota, a missing access rule, a cell that is down, and a surge on a cloud that wants unique server
    names each get a message that names the cause.
