---
minor_changes:
  - docs/tenants/day-two.md has recipes for examples/shop, which gets a backup playbook and a role for patches.
  - examples/awx has the template "Run an action".
