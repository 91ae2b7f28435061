---
- name: Make a scaling group from servers that run
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Adopt the servers
          ansible.builtin.include_role:
            name: flotilla.openstack.adopt
            rolespec_validate: false  # the role does that, and so its result tells of a mistake
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              adopt: "{{ adopt_result }}"
            aggregate: false
          when: adopt_result is defined
