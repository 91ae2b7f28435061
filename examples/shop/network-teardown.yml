---
- name: Remove the load balancer and the network
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/openstack.cloud.openstack: {cloud: "{{ stage }}"}
  tasks:
    - name: Remove the load balancer, with its listener, pool, monitor and address
      openstack.cloud.loadbalancer: {name: shop, state: absent, delete_floating_ip: true}

    - name: Remove the router
      openstack.cloud.router: {name: shop, state: absent}

    - name: Remove the network, with its subnet
      openstack.cloud.network: {name: shop, state: absent}
