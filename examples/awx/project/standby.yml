---
- name: Run the collection's standby playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.standby  # noqa: fqcn
