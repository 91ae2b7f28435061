---
- name: Heal a scaling group
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Heal a scaling group
          ansible.builtin.include_role:
            name: flotilla.openstack.heal
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              heal: "{{ heal_result }}"
            aggregate: false
          when: heal_result is defined
