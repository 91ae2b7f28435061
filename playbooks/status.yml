---
- name: Show the scaling groups
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read and report
      ansible.builtin.import_role:
        name: flotilla.openstack.status
