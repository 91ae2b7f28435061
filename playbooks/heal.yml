---
- name: Heal a scaling group
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Heal the group
      flotilla.openstack.converge:
        step: {role: heal}
      become: false
      register: __lifecycle_step

# The members' plays are made as they come due, and run here: see plugins/plugin_utils/_runs/plays.py.

- name: Finish
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Finish, and publish the result however that ends
      block:
        - name: Report
          ansible.builtin.import_role:
            name: flotilla.openstack.lifecycle
            tasks_from: finish.yml
          vars:
            lifecycle_role: heal

        - name: Restore the placement policy
          ansible.builtin.import_role:
            name: flotilla.openstack.heal
            tasks_from: afterwards.yml
      always:
        - name: Publish the result
          ansible.builtin.set_stats:
            data:
              heal: "{{ heal_result }}"
            aggregate: false
