---
- name: Run the collection's compliance playbook
  ansible.builtin.import_playbook: flotilla.openstack.compliance
