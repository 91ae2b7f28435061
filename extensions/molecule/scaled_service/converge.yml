---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Deploy the service
      ansible.builtin.include_role:
        name: flotilla.openstack.scaled_service
      vars:
        scaled_service_name: shop-web
        scaled_service_launch_config: {image: cirros, flavor: m1.tiny, network: private}
        scaled_service_desired_capacity: 2
        scaled_service_floating_ip: {network: public}
        scaled_service_placement: {policy: anti-affinity}
        scaled_service_on_added: hooks/added.yml

- name: Reach the members through the inventory
  hosts: shop_web
  gather_facts: false
  tasks:
    - name: Ask each member who it is
      ansible.builtin.uri:
        url: http://{{ hostvars[inventory_hostname].ansible_host }}:8080/
        use_proxy: false
      delegate_to: localhost
      register: answer
      failed_when: answer.json.name != inventory_hostname or flotilla_member.floating_ip not in answer.url
