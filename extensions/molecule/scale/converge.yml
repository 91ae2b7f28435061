---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Add a member, once for this request
      ansible.builtin.include_role:
        name: flotilla.openstack.scale
      vars:
        scale_group: scale
        scale_adjustment: "1"
        scale_request_id: alert-1
