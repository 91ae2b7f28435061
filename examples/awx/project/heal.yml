---
- name: Run the collection's heal playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.heal  # noqa: fqcn
