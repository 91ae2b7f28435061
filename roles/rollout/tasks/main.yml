---
- name: Roll the group
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    rolespec_validate: false
  vars:
    lifecycle_role: rollout
