---
- name: Run the collection's maintenance playbook
  ansible.builtin.import_playbook: flotilla.openstack.maintenance
