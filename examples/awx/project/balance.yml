---
- name: Run the collection's balance playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.balance  # noqa: fqcn
