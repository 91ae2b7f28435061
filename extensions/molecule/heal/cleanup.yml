---
- name: Cleanup
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Delete the group
      flotilla.openstack.scaling_group:
        name: heal
        state: absent
