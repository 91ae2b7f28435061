---
- name: Heal while the sandbox makes web-2 answer 503
  vars:
    faults: "{{ lookup('ansible.builtin.env', 'OS_CLIENT_CONFIG_FILE') | dirname }}/faults.json"
  block:
    - name: Make web-2 sick
      ansible.builtin.copy:
        dest: "{{ faults }}"
        content: "{{ {'sick': demo_now.scaling_groups[0].members[1].id} | to_json }}"
        mode: "0644"

    - name: Heal the group
      ansible.builtin.include_role:
        name: flotilla.openstack.heal
      vars:
        heal_group: web
  always:
    - name: Clear the fault
      ansible.builtin.copy:
        dest: "{{ faults }}"
        content: "{{ {} | to_json }}"
        mode: "0644"
