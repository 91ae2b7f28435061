---
- name: Deploy a scaled service
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Deploy a scaled service
          ansible.builtin.include_role:
            name: flotilla.openstack.scaled_service
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              scaled_service: "{{ scaled_service_result }}"
            aggregate: false
          when: scaled_service_result is defined
