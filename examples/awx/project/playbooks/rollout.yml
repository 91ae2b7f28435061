---
- name: Run the collection's rollout playbook
  ansible.builtin.import_playbook: flotilla.openstack.rollout
