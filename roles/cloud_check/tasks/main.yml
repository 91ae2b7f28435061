---
- name: Act once for the play's hosts
  block:
    - name: Check the variables, and choose the host that acts
      flotilla.openstack.once:
        role: cloud_check
      register: __cloud_check_turn

    - name: Act
      ansible.builtin.include_tasks: run.yml
      when: __cloud_check_turn.acts
  rescue:
    - name: Fail with a result
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: failed.yml
      vars:
        lifecycle_result_name: cloud_check_result
  always:
    - name: Give the result to the play's other hosts
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: share.yml
      vars:
        lifecycle_result_name: cloud_check_result
        lifecycle_turn: "{{ __cloud_check_turn }}"
      when: __cloud_check_turn.key is defined
