---
- name: Run the collection's scale playbook
  ansible.builtin.import_playbook: flotilla.openstack.scale
