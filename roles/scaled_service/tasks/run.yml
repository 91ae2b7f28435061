---
- name: Converge the service
  vars:
    lifecycle_module: scaling_group
    lifecycle_options: "{{ __scaled_service_options }}"
    lifecycle_on_added: "{{ scaled_service_on_added }}"
    lifecycle_before_removal: "{{ scaled_service_before_removal }}"
    lifecycle_skip_hooks: "{{ scaled_service_skip_hooks }}"
    lifecycle_inventory_group: "{{ scaled_service_inventory_group }}"
    lifecycle_result_name: scaled_service_result
  block:
    - name: Check the hooks before anything is published
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        tasks_from: start.yml

    - name: Find out whether the launch configuration has changed
      flotilla.openstack.launch_config:
        name: "{{ __scaled_service_config_name }}"
      module_defaults:
        flotilla.openstack.launch_config: "{{ __scaled_service_recipe | combine(__scaled_service_connection) }}"
      delegate_to: localhost
      become: false
      check_mode: true
      diff: false
      changed_when: false
      register: __scaled_service_published
      when:
        - __scaled_service_recipe | length > 0 and __scaled_service_state == 'present'
        - __lifecycle_run.result.msg is undefined

    - name: Publish the launch configuration
      ansible.builtin.include_tasks: publish.yml
      when: __scaled_service_published.plan | default([]) | length > 0

    - name: Converge the group
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        tasks_from: converge.yml
