---
- name: Remove the members
  ansible.builtin.import_playbook: flotilla.openstack.teardown
  vars:
    scaled_service_name: web
    scaled_service_image: cirros
    scaled_service_roles: [motd]
