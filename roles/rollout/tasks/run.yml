---
- name: Roll the group
  vars:
    lifecycle_module: scaling_group
    lifecycle_options:
      name: "{{ rollout_group }}"
      launch_config: "{{ rollout_launch_config }}"
      launch_config_version: "{{ rollout_launch_config_version }}"
      rollout: >-
        {{ {'max_unavailable': rollout_max_unavailable, 'max_surge': rollout_max_surge,
            'method': rollout_method, 'drifted': rollout_drifted,
            'pause': rollout_pause, 'canary': rollout_canary,
            'rollback': rollout_rollback} | flotilla.openstack.given }}
      cloud: "{{ rollout_cloud }}"
      timeout: "{{ rollout_timeout }}"
    lifecycle_on_added: "{{ rollout_on_added }}"
    lifecycle_before_removal: "{{ rollout_before_removal }}"
    lifecycle_skip_hooks: "{{ rollout_skip_hooks }}"
    lifecycle_inventory_group: "{{ rollout_inventory_group }}"
    lifecycle_result_name: rollout_result
  block:
    - name: Check the hooks
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        tasks_from: start.yml

    - name: Roll out no version but the expected one
      ansible.builtin.include_tasks: expect.yml
      when: rollout_expected_version not in ['', none] and not __lifecycle_now.state.error

    - name: Roll the group
      ansible.builtin.import_role:
        name: flotilla.openstack.lifecycle
        tasks_from: converge.yml
