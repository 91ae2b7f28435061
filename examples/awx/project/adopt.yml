---
- name: Run the collection's adopt playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.adopt  # noqa: fqcn
