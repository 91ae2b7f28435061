---
- name: Cleanup
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the service
      ansible.builtin.include_role:
        name: flotilla.openstack.scaled_service
      vars:
        scaled_service_name: shop-web
        scaled_service_image: cirros
        scaled_service_state: absent
