---
- name: Prepare
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create a group of one, then give it another image
      flotilla.openstack.scaling_group:
        name: rollout
        launch_spec: {image: "{{ item }}", flavor: m1.tiny, network: private}
        desired_capacity: 1
        floating_ip: {network: public}
        health_check: {type: http, port: 8080, grace_period: 0, interval: 1}
      loop: [cirros, cirros-next]
