---
- name: Act once for the play's hosts
  block:
    - name: Check the variables, and choose the host that acts
      flotilla.openstack.once:
        role: host_maintenance
      register: __host_maintenance_turn

    - name: Act
      ansible.builtin.include_tasks: run.yml
      when: __host_maintenance_turn.acts
  rescue:
    - name: Fail with a result
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: failed.yml
      vars:
        lifecycle_result_name: host_maintenance_result
        lifecycle_code: "{{ 'hook_failed' if host_maintenance_result.failed | default([]) else 'invalid_input' }}"
  always:
    - name: Give the result to the play's other hosts
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: share.yml
      vars:
        lifecycle_result_name: host_maintenance_result
        lifecycle_turn: "{{ __host_maintenance_turn }}"
      when: __host_maintenance_turn.key is defined
