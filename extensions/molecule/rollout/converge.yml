---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Roll the group with a surge
      ansible.builtin.include_role:
        name: flotilla.openstack.rollout
      vars:
        rollout_group: rollout
        rollout_max_surge: 1
