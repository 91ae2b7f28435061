---
- name: Run the collection's autoscale playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.autoscale  # noqa: fqcn
