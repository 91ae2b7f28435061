---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Maintain compute6
      ansible.builtin.include_role:
        name: flotilla.openstack.host_maintenance
      vars:
        host_maintenance_hosts: [compute6]
        host_maintenance_reason: Firmware
        host_maintenance_tasks: "{{ playbook_dir }}/tasks/look.yml"

    - name: Check that the tasks ran on an empty, disabled host
      ansible.builtin.assert:
        that:
          - (during.hosts | selectattr('name', '==', maintained) | first).disabled_reason == 'Firmware'
          - during.server_groups[0].members | selectattr('host', '==', maintained) | list == []
          - host_maintenance_result.moves | map(attribute='source') | list == ['compute6']
