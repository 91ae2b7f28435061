---
- name: Run the collection's scale playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.scale  # noqa: fqcn
