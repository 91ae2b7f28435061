---
minor_changes:
  - The module, role and playbook ``cloud_check`` tell which features work on a cloud with the given credentials, and the remedy for those that do not.
