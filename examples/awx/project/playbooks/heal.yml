---
- name: Run the collection's heal playbook
  ansible.builtin.import_playbook: flotilla.openstack.heal
