---
- name: Make the network and the load balancer
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/openstack.cloud.openstack: {cloud: "{{ stage }}"}
  tasks:
    - name: Make the network
      openstack.cloud.network: {name: shop}

    - name: Make the subnet
      openstack.cloud.subnet: {name: shop, network: shop, cidr: "{{ cidr }}", is_dhcp_enabled: "{{ dhcp }}"}

    - name: Make the router
      openstack.cloud.router: {name: shop, network: "{{ public_network }}", interfaces: [shop]}

    - name: Make the load balancer
      openstack.cloud.loadbalancer:
        name: shop
        vip_subnet: shop
        assign_floating_ip: true
        floating_ip_network: "{{ public_network }}"
        timeout: 900
      register: balancer

    - name: Make the listener
      openstack.cloud.lb_listener: {name: shop, load_balancer: shop, protocol_port: "{{ shop_port }}"}

    - name: Make the pool, which the web tier fills
      openstack.cloud.lb_pool: {name: shop, listener: shop}

    - name: Make the monitor, which is the web tier's health check
      openstack.cloud.lb_health_monitor:
        name: shop
        pool: shop
        url_path: /index.html
        delay: 2
        health_monitor_timeout: 2
        max_retries: 2
        max_retries_down: 2

    - name: Show the address
      ansible.builtin.debug:
        msg: http://{{ balancer.floating_ip.floating_ip_address }}:{{ shop_port }}/
      when: not ansible_check_mode
