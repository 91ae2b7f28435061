---
- name: Deploy
  ansible.builtin.import_playbook: flotilla.openstack.deploy
