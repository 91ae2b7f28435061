---
- name: Run the collection's teardown playbook
  ansible.builtin.import_playbook: flotilla.openstack.teardown
