---
- name: Prepare
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create a group of one
      flotilla.openstack.scaling_group:
        name: scale
        launch_spec: {image: cirros, flavor: m1.tiny, network: private}
        desired_capacity: 1
        floating_ip: {network: public}
