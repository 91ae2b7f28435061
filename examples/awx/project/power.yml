---
- name: Run the collection's power playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.power  # noqa: fqcn
