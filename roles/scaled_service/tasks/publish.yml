---
- name: Publish only what the group will take
  delegate_to: localhost
  become: false
  block:
    - name: Find out whether the group would take the new version
      flotilla.openstack.scaling_group_info:
        name: "{{ scaled_service_name }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ {'cloud': scaled_service_cloud} | flotilla.openstack.given }}"
      register: __scaled_service_stored

    # Other groups may follow this configuration. A failure with a plan is no refusal, and is left to the real run.
    - name: Check the group's settings
      flotilla.openstack.scaling_group:
        name: "{{ scaled_service_name }}"
        lifecycle: "{{ lookup('flotilla.openstack.lifecycle', 'terms', run=__lifecycle_run) }}"
        skip_hooks: "{{ __lifecycle_run.state.skip_hooks }}"
      module_defaults:
        flotilla.openstack.scaling_group: "{{ __scaled_service_options | flotilla.openstack.given }}"
      check_mode: true
      diff: false
      changed_when: false
      register: __scaled_service_checked
      failed_when: __scaled_service_checked.failed | default(false) and not __scaled_service_checked.plan | default([])
      when: __scaled_service_unpublished | bool and not ansible_check_mode

    - name: Publish the launch configuration
      flotilla.openstack.launch_config:
        name: "{{ __scaled_service_config_name }}"
      module_defaults:
        flotilla.openstack.launch_config: "{{ __scaled_service_recipe | combine(__scaled_service_connection) }}"
      register: __scaled_service_published
