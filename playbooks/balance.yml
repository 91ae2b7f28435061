---
- name: Balance compute hosts
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Run the role, and publish its result however it ends
      block:
        - name: Balance and report
          ansible.builtin.include_role:
            name: flotilla.openstack.host_balance
            rolespec_validate: false  # the role does that, and so its result tells of a mistake
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              host_balance: "{{ host_balance_result }}"
            aggregate: false
          when: host_balance_result is defined
