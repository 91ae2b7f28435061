---
- name: Act once for the play's hosts
  block:
    - name: Check the variables, and choose the host that acts
      flotilla.openstack.once:
        role: status
      register: __status_turn

    - name: Act
      ansible.builtin.include_tasks: run.yml
      when: __status_turn.acts
  rescue:
    - name: Fail with a result
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: failed.yml
      vars:
        lifecycle_result_name: status_result
  always:
    - name: Give the result to the play's other hosts
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: share.yml
      vars:
        lifecycle_result_name: status_result
        lifecycle_turn: "{{ __status_turn }}"
      when: __status_turn.key is defined
