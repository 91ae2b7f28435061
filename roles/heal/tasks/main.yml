---
- name: Heal the group, and note the result however it ends
  block:
    - name: Heal the group
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
      vars:
        lifecycle_module: scaling_group_heal
        lifecycle_options:
          group: "{{ heal_group }}"
          max_unhealthy: "{{ heal_max_unhealthy }}"
          with_volumes: "{{ heal_with_volumes }}"
          cloud: "{{ heal_cloud }}"
          timeout: "{{ heal_timeout }}"
        lifecycle_on_added: "{{ heal_on_added }}"
        lifecycle_before_removal: "{{ heal_before_removal }}"
        lifecycle_inventory_group: "{{ heal_inventory_group }}"
  always:
    - name: Note the result
      ansible.builtin.set_fact:
        heal_result: "{{ lifecycle_result | default({}) }}"

- name: Restore the placement policy
  ansible.builtin.include_tasks: placement.yml
  when: heal_result.scaling_group.server_group_id is not none
