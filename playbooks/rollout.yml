---
- name: Roll out a launch configuration
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Roll out a launch configuration
          ansible.builtin.include_role:
            name: flotilla.openstack.rollout
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              rollout: "{{ rollout_result }}"
            aggregate: false
          when: rollout_result is defined
