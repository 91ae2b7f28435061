---
- name: Take members out of service, or put them back
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    rolespec_validate: false
  vars:
    lifecycle_role: standby
