---
minor_changes:
  - The role ``host_maintenance`` has plainer task names, such as "Start maintenance of compute1". Its variables and its
    result are unchanged.
