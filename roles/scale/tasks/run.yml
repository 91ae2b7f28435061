---
- name: Adjust the group
  vars:
    lifecycle_module: scaling_adjustment
    lifecycle_options:
      group: "{{ scale_group }}"
      adjustment: "{{ scale_adjustment }}"
      adjustment_type: "{{ scale_adjustment_type }}"
      min_adjustment_step: "{{ scale_min_adjustment_step }}"
      cooldown: "{{ scale_cooldown }}"
      ignore_cooldown: "{{ scale_ignore_cooldown }}"
      request_id: "{{ scale_request_id }}"
      cloud: "{{ scale_cloud }}"
      timeout: "{{ scale_timeout }}"
    lifecycle_later_options: {adjustment: 0, adjustment_type: "", min_adjustment_step: ""}
    lifecycle_on_added: "{{ scale_on_added }}"
    lifecycle_before_removal: "{{ scale_before_removal }}"
    lifecycle_skip_hooks: "{{ scale_skip_hooks }}"
    lifecycle_inventory_group: "{{ scale_inventory_group }}"
    lifecycle_result_name: scale_result
  block:
    - name: Adjust the group
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        rolespec_validate: false
