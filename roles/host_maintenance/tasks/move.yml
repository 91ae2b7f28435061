---
- name: Run the tasks before the move
  ansible.builtin.include_tasks: "{{ __host_maintenance_run.files.before_move }}"
  when: __host_maintenance_run.files.before_move != ''
  loop: "{{ __host_maintenance_movers }}"
  loop_control:
    loop_var: host_maintenance_move
    label: "{{ host_maintenance_move.name }}"
  vars:
    host_maintenance_result: "{{ __host_maintenance_run.result }}"

- name: Move, and run the tasks after it however it ends
  block:
    - name: Move {{ __host_maintenance_movers | map(attribute='name') | join(', ') }}
      flotilla.openstack.maintain:
        step: move
        subject: "{{ __host_maintenance_movers }}"
      delegate_to: localhost
      become: false
  always:
    - name: Run the tasks after the move
      ansible.builtin.include_tasks: "{{ __host_maintenance_run.files.after_move }}"
      when: __host_maintenance_run.files.after_move != ''
      loop: "{{ __host_maintenance_run.moved }}"
      loop_control:
        loop_var: host_maintenance_move
        label: "{{ host_maintenance_move.name }}"
      vars:
        host_maintenance_result: "{{ __host_maintenance_run.result }}"
