---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the group
      flotilla.openstack.scaling_group_info:
        name: heal
      register: found

    - name: Ask each address who is behind it
      ansible.builtin.uri:
        url: http://{{ item.floating_ip }}:8080/
        use_proxy: false
      loop: "{{ found.scaling_groups[0].members }}"
      register: answers

    - name: Check the members
      ansible.builtin.assert:
        that:
          - answers.results | map(attribute='json.name') | list == ['heal-1']
          - found.scaling_groups[0].history[0].action == 'heal'
