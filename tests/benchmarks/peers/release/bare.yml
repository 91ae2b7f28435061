---
- name: Give the module what `deploy` gives it
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Converge the group
      flotilla.openstack.scaling_group:
        name: web
        launch_config: web
        desired_capacity: "{{ scaled_services.web.desired_capacity }}"
        load_balancers: "{{ scaled_services.web.load_balancers }}"
        health_check: "{{ scaled_services.web.health_check }}"
        rolling_update: "{{ scaled_services.web.rolling_update }}"
