---
- name: A Heat AutoScalingGroup with its LaunchConfiguration
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Publish the launch configuration
      flotilla.openstack.launch_config:
        name: web
        image: cirros
        flavor: m1.tiny
        network: private
        userdata: "#cloud-config\npackages: [nginx]\n"

    - name: Keep the group
      flotilla.openstack.scaling_group:
        name: web
        launch_config: web
        availability_zones: [az1]
        min_size: 1
        max_size: 5
        rolling_update: {max_unavailable: 1, pause: 30}
        health_check: {type: http, port: 80}

    - name: Grow it, with --tags grow, as a signal to the scaling policy would
      flotilla.openstack.scaling_adjustment:
        group: web
        adjustment: 1
        cooldown: 300
      tags: [never, grow]
