---
- name: Act once for the play's hosts
  block:
    - name: Begin
      block:
        - name: Check the variables, and choose the host that acts
          flotilla.openstack.once:
            role: scale
          register: __scale_turn

        - name: Act
          ansible.builtin.import_tasks: run.yml
          when: __scale_turn.acts
      rescue:
        - name: Fail with a result
          ansible.builtin.include_role:
            name: flotilla.openstack.lifecycle
            tasks_from: failed.yml
          vars:
            lifecycle_result_name: scale_result

    - name: Finish, unless the playbook does so after the members' plays
      ansible.builtin.include_tasks: finish.yml
      when: __scale_turn.acts and __lifecycle_in_playbook is undefined
  always:
    - name: Give the result to the play's other hosts
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: share.yml
      vars:
        lifecycle_result_name: scale_result
        lifecycle_turn: "{{ __scale_turn }}"
      when: __scale_turn.key is defined
