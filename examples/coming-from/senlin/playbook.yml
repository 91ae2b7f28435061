---
- name: A Senlin cluster with its profile and policies
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep the group
      flotilla.openstack.scaling_group:
        name: worker
        launch_spec: {image: cirros, flavor: m1.tiny, network: private}
        initial_capacity: 2
        min_size: 1
        max_size: 4
        placement: {policy: anti-affinity}
        availability_zones: [az1, az2]
        termination_policy: oldest
        health_check: {type: status}
        heal: {enabled: true}
