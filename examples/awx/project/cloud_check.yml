---
- name: Run the collection's cloud_check playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.cloud_check  # noqa: fqcn
