---
- name: Finish
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    tasks_from: finish.yml
