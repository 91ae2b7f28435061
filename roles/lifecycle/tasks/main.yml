---
- name: Act once for the play's hosts
  block:
    - name: Begin
      block:
        - name: Check the variables, and choose the host that acts
          flotilla.openstack.once:
            role: "{{ lifecycle_role }}"
          register: __lifecycle_turn

        - name: Act
          ansible.builtin.include_tasks: act.yml
          when: __lifecycle_turn.acts
      rescue:
        - name: Fail with a result
          ansible.builtin.include_tasks: failed.yml

    - name: Finish
      ansible.builtin.include_tasks: finish.yml
      when: __lifecycle_turn.acts

    - name: Restore the placement policy
      ansible.builtin.include_role:
        name: flotilla.openstack.heal
        tasks_from: afterwards.yml
      when: __lifecycle_turn.acts and lifecycle_role == 'heal'
  always:
    - name: Give the result to the play's other hosts
      ansible.builtin.include_tasks: share.yml
      vars:
        lifecycle_turn: "{{ __lifecycle_turn }}"
      when: __lifecycle_turn.key is defined
