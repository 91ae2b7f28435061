---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Heal the group
      ansible.builtin.include_role:
        name: flotilla.openstack.heal
      vars:
        heal_group: heal
