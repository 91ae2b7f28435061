---
- name: Stop or start a scaling group
  vars:
    lifecycle_module: scaling_group
    lifecycle_options:
      name: "{{ power_group }}"
      power: "{{ power_state }}"
      cloud: "{{ power_cloud }}"
      timeout: "{{ power_timeout }}"
    lifecycle_on_added: "{{ power_on_added }}"
    lifecycle_before_removal: "{{ power_before_removal }}"
    lifecycle_skip_hooks: "{{ power_skip_hooks }}"
    lifecycle_inventory_group: "{{ power_inventory_group }}"
    lifecycle_result_name: power_result
  block:
    - name: Stop or start a scaling group
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        rolespec_validate: false
