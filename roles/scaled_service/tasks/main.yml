---
- name: Publish the launch configuration
  flotilla.openstack.launch_config:
    name: "{{ __scaled_service_config_name }}"
  module_defaults:
    flotilla.openstack.launch_config: "{{ __scaled_service_recipe | combine(__scaled_service_connection) }}"
  delegate_to: localhost
  become: false
  register: __scaled_service_published
  when: __scaled_service_recipe | length > 0 and scaled_service_state in ['present', '']

- name: Find out whether the group would take the new version
  flotilla.openstack.scaling_group_info:
    name: "{{ scaled_service_name }}"
    cloud: "{{ scaled_service_cloud | default(omit, true) }}"
  delegate_to: localhost
  become: false
  register: __scaled_service_stored
  when: __scaled_service_forecast | bool

- name: Converge the group, and note the result however it ends
  block:
    - name: Converge the group
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
      vars:
        lifecycle_module: scaling_group
        lifecycle_options:
          name: "{{ scaled_service_name }}"
          state: "{{ scaled_service_state }}"
          purge: "{{ scaled_service_purge if scaled_service_state == 'absent' else '' }}"
          launch_config: "{{ '' if __scaled_service_unpublished else __scaled_service_config }}"
          launch_config_version: "{{ '' if __scaled_service_unpublished else scaled_service_launch_config_version }}"
          launch_spec: "{{ __scaled_service_inline if __scaled_service_unpublished else '' }}"
          floating_ip: "{{ __scaled_service_floating_ip }}"
          desired_capacity: "{{ scaled_service_desired_capacity }}"
          initial_capacity: "{{ scaled_service_initial_capacity }}"
          min_size: "{{ scaled_service_min_size }}"
          max_size: "{{ scaled_service_max_size }}"
          security_group_rules: "{{ scaled_service_security_group_rules }}"
          placement: "{{ scaled_service_placement }}"
          availability_zones: "{{ scaled_service_availability_zones }}"
          termination_policy: "{{ scaled_service_termination_policy }}"
          rolling_update: "{{ scaled_service_rolling_update }}"
          health_check: "{{ scaled_service_health_check }}"
          heal: "{{ scaled_service_heal }}"
          cloud: "{{ scaled_service_cloud }}"
          timeout: "{{ scaled_service_timeout }}"
        lifecycle_on_added: "{{ scaled_service_on_added }}"
        lifecycle_before_removal: "{{ scaled_service_before_removal }}"
        lifecycle_inventory_group: "{{ scaled_service_inventory_group }}"
  always:
    - name: Note the result
      ansible.builtin.set_fact:
        scaled_service_result: "{{ lifecycle_result | default({}) }}"

- name: Delete the launch configuration
  ansible.builtin.include_tasks: withdraw.yml
  when: __scaled_service_recipe | length > 0 and scaled_service_state == 'absent'
