---
- name: Act once for the play's hosts
  block:
    - name: Check the variables, and choose the host that acts
      flotilla.openstack.once:
        role: adopt
      register: __adopt_turn

    - name: Act
      ansible.builtin.include_tasks: run.yml
      when: __adopt_turn.acts
  rescue:
    - name: Fail with a result
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: failed.yml
      vars:
        lifecycle_result_name: adopt_result
  always:
    - name: Give the result to the play's other hosts
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: share.yml
      vars:
        lifecycle_result_name: adopt_result
        lifecycle_turn: "{{ __adopt_turn }}"
      when: __adopt_turn.key is defined
