---
minor_changes:
  - >-
    The module, role and playbook ``cloud_check`` tell which features work on a cloud with the given credentials,
    and the remedy for those that do not.
  - >-
    There is handling for clouds without routers or security groups, with routed networks, several schedulers,
    unique server names, access rules or no ``Date`` header. It is not tested yet; see docs/clouds.md.
bugfixes:
  - >-
    With unified limits, a limit that is not registered is no longer taken for a quota of 0.
  - >-
    A full image quota gets a message with the way out.
