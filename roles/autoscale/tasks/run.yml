---
- name: Evaluate the group
  vars:
    lifecycle_module: scaling_group_autoscale
    lifecycle_options:
      group: "{{ autoscale_group }}"
      prometheus: "{{ autoscale_prometheus or '' }}"
      values: "{{ autoscale_values | from_yaml if autoscale_values is string else autoscale_values }}"
      cloud: "{{ autoscale_cloud }}"
      timeout: "{{ autoscale_timeout }}"
    lifecycle_later_options: {prometheus: "", values: ""}
    lifecycle_on_added: "{{ autoscale_on_added }}"
    lifecycle_before_removal: "{{ autoscale_before_removal }}"
    lifecycle_skip_hooks: "{{ autoscale_skip_hooks }}"
    lifecycle_inventory_group: "{{ autoscale_inventory_group }}"
    lifecycle_result_name: autoscale_result
  block:
    - name: Evaluate the group
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        rolespec_validate: false
