---
# `make demo` runs this on the sandbox.
- name: A fleet on OpenStack
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/flotilla.openstack.openstack:
      cloud: demo
  tasks:
    - name: Publish a launch configuration
      flotilla.openstack.launch_config:
        name: web
        image: cirros
        flavor: m1.tiny
        network: private

    - name: Deploy an anti-affinity group of 3
      flotilla.openstack.scaling_group:
        name: web
        launch_config: web
        desired_capacity: 3
        max_size: 6
        floating_ip: {network: public}
        security_group_rules:
          - {protocol: tcp, port_range_min: 8080, port_range_max: 8080}
        placement: {policy: anti-affinity}
        availability_zones: [az1, az2]
        health_check: {type: http, port: 8080, grace_period: 0, interval: 1}
      register: demo_first

    - name: Show the members
      ansible.builtin.import_tasks: show.yml

    - name: Scale to 5
      flotilla.openstack.scaling_group:
        name: web
        desired_capacity: 5

    - name: Show the members
      ansible.builtin.import_tasks: show.yml

    - name: Scale back to 3
      flotilla.openstack.scaling_group:
        name: web
        desired_capacity: 3

    - name: Show the members
      ansible.builtin.import_tasks: show.yml

    - name: Publish a version with a new image
      flotilla.openstack.launch_config:
        name: web
        image: cirros-next
        flavor: m1.tiny
        network: private

    - name: Roll it out, one new server beside the old at a time
      ansible.builtin.include_role:
        name: flotilla.openstack.rollout
      vars:
        rollout_group: web
        rollout_max_surge: 1

    - name: Show the members
      ansible.builtin.import_tasks: show.yml

    - name: Make a member sick, and heal it
      ansible.builtin.import_tasks: heal.yml

    - name: Show the members
      ansible.builtin.import_tasks: show.yml

    - name: Drain a host
      ansible.builtin.import_tasks: maintenance.yml

    - name: Show the members
      ansible.builtin.import_tasks: show.yml

    - name: Check that every member still has its first address
      ansible.builtin.assert:
        that: >-
          demo_now.scaling_groups[0].members | map(attribute='floating_ip') | list
          == demo_first.scaling_group.members | map(attribute='floating_ip') | list
        success_msg: Scaled, rolled, healed and moved, and every address stayed.
