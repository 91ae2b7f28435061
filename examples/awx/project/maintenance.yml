---
- name: Run the collection's maintenance playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.maintenance  # noqa: fqcn
