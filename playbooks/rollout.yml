---
- name: Roll out a version or an action
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Roll the group
      flotilla.openstack.converge:
        step: {role: rollout}
      become: false
      register: __lifecycle_step

# The members' plays are made as they come due, and run here: see plugins/plugin_utils/_runs/plays.py.

- name: Finish
  hosts: "{{ lookup('flotilla.openstack.lifecycle', 'localhost') }}"
  gather_facts: false
  tasks:
    - name: Report and publish the result
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        tasks_from: publish.yml
      vars:
        lifecycle_role: rollout
