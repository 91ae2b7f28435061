---
- name: Adjust a scaling group
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Adjust a scaling group
          ansible.builtin.include_role:
            name: flotilla.openstack.scale
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              scale: "{{ scale_result }}"
            aggregate: false
          when: scale_result is defined
