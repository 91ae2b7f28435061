---
- name: Make or update the cluster
  ansible.builtin.import_playbook: flotilla.openstack.deploy
