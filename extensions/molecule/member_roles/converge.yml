---
- name: Deploy two members with the role under test
  ansible.builtin.import_playbook: flotilla.openstack.deploy
  vars:
    scaled_service_name: web
    scaled_service_launch_config: {image: cirros, flavor: m1.tiny, network: private}
    scaled_service_desired_capacity: 2
    scaled_service_roles: [motd]
    scaled_service_vars:
      motd_greeting: Hello

# The collection runs a role once for each server and version. This play lets the idempotence step run it again.
- name: Run the role again
  hosts: web
  vars:
    motd_greeting: Hello
  roles: [motd]
