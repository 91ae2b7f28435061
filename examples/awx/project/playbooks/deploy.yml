---
- name: Run the collection's deploy playbook
  ansible.builtin.import_playbook: flotilla.openstack.deploy
