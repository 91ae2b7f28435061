---
- name: Run the collection's status playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.status  # noqa: fqcn
