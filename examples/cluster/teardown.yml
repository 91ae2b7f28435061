---
- name: Delete the cluster, and keep its data volumes
  ansible.builtin.import_playbook: flotilla.openstack.teardown
