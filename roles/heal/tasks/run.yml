---
- name: Heal the group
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
    lifecycle_skip_hooks: "{{ heal_skip_hooks }}"
    lifecycle_inventory_group: "{{ heal_inventory_group }}"
    lifecycle_result_name: heal_result
  block:
    - name: Heal the group
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        rolespec_validate: false
