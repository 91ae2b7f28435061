---
- name: Run the collection's teardown playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.teardown  # noqa: fqcn
