---
- name: A Cloudify blueprint with a server, a floating IP and a security group
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep the group
      flotilla.openstack.scaling_group:
        name: app
        launch_spec: {image: cirros, flavor: m1.tiny, network: private}
        floating_ip: {network: public}
        security_group_rules:
          - {protocol: tcp, port_range_min: 8080, port_range_max: 8080, remote_ip_prefix: 0.0.0.0/0}
        initial_capacity: 1
        max_size: 5
