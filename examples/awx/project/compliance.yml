---
- name: Run the collection's compliance playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.compliance  # noqa: fqcn
