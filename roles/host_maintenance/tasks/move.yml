---
- name: Run the tasks before the move
  ansible.builtin.include_tasks: "{{ __host_maintenance_files.before_move }}"
  when: __host_maintenance_files.before_move != ''
  loop: "{{ __host_maintenance_movers }}"
  loop_control:
    loop_var: host_maintenance_move
    label: "{{ host_maintenance_move.name }}"

- name: Move, and run the tasks after it however it ends
  vars:
    __host_maintenance_first: "{{ __host_maintenance_movers[0] }}"
    __host_maintenance_leaves: "{{ __host_maintenance_goal == 'drained' }}"
  block:
    - name: Move {{ __host_maintenance_movers | map(attribute='name') | join(', ') }}
      flotilla.openstack.server_migrate:
        servers: "{{ __host_maintenance_movers | map(attribute='server') | list }}"
        # In a drain another host will do, if Nova refuses the planned one.
        host: "{{ omit if __host_maintenance_leaves | bool else __host_maintenance_first.destination }}"
        away_from: >-
          {{ __host_maintenance_taken + [__host_maintenance_first.source]
             if __host_maintenance_leaves | bool else omit }}
        prefer_hosts: ["{{ __host_maintenance_first.destination }}"]
        to_hosts: >-
          {{ __host_maintenance_to_hosts | default(omit, true) if __host_maintenance_leaves | bool else omit }}
        same_zone: >-
          {{ host_maintenance_same_zone | default(false, true) if __host_maintenance_leaves | bool else false }}
        method: auto
        make_room: false
        allow_downtime: false
        allow_downtime_for: "{{ __host_maintenance_movers | selectattr('may_stop') | map(attribute='server') | list }}"
        allow_data_loss: "{{ host_maintenance_allow_data_loss | default(omit, true) }}"
        on_timeout: >-
          {{ 'abort' if __host_maintenance_on_timeout == 'cold' and __host_maintenance_first.gives_way
             else host_maintenance_on_timeout | default(omit, true) }}
        wait: true
        timeout: "{{ omit if host_maintenance_timeout in ['', none] else host_maintenance_timeout }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __host_maintenance_cloud }}"
      delegate_to: localhost
      become: false
      register: __host_maintenance_moved
      # The drain that follows stops or skips what could not move. It knows nothing of what a move has broken.
      failed_when: >-
        __host_maintenance_moved is failed
        and not (__host_maintenance_goes_on | bool and __host_maintenance_leaves | bool
                 and __host_maintenance_moved.intact | default(false)
                 and __host_maintenance_moved.code | default('')
                 in ['blocked', 'move_failed'] + (['timeout'] if __host_maintenance_on_timeout == 'abort' else []))
  always:
    - name: Note the move
      ansible.builtin.set_fact:
        host_maintenance_result: >-
          {{ host_maintenance_result | combine(
               {'moves': __host_maintenance_moved.moves | default([]),
                'blocked': __host_maintenance_moved.blocked | default([])},
               list_merge='append') }}

    - name: Run the tasks after the move
      ansible.builtin.include_tasks: "{{ __host_maintenance_files.after_move }}"
      when: __host_maintenance_files.after_move != ''
      loop: "{{ __host_maintenance_movers }}"
      loop_control:
        loop_var: __host_maintenance_mover
        label: "{{ __host_maintenance_mover.name }}"
      vars:
        host_maintenance_move: >-
          {{ ([__host_maintenance_mover | combine({'status': 'failed'})]
              + __host_maintenance_moved.moves | default([])
                | selectattr('server', '==', __host_maintenance_mover.server) | list) | last }}
