---
- name: Reach a size with flotilla.openstack
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Scale the group
      flotilla.openstack.scaling_group:
        name: web
        launch_spec: {image: "{{ image | default('cirros') }}", flavor: m1.tiny, network: private}
        desired_capacity: "{{ size }}"
        floating_ip: {network: public}
        rolling_update: "{{ {'max_unavailable': batch} if batch is defined else omit }}"
        health_check: {type: status}
        placement: "{{ {'policy': policy} if policy is defined else omit }}"
