---
- name: Converge the service
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    rolespec_validate: false
  vars:
    lifecycle_role: scaled_service
