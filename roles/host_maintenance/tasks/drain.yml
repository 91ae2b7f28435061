---
- name: Drain and keep the outcome
  block:
    - name: Drain {{ __host_maintenance_taken | join(', ') }}
      flotilla.openstack.host_drain:
        hosts: "{{ __host_maintenance_taken }}"
        state: "{{ __host_maintenance_goal }}"
        reason: "{{ __host_maintenance_reason }}"
        keep_disabled: true
        remember: "{{ __host_maintenance_restore }}"
        # No move is made without its hooks.
        max_moves: "{{ 0 if __host_maintenance_hooked | bool and __host_maintenance_goal == 'drained' else omit }}"
        prefer_hosts: "{{ __host_maintenance_prefer_hosts + __host_maintenance_finished_nearby }}"
        allow_downtime: "{{ host_maintenance_allow_downtime | default(omit, true) }}"
        allow_data_loss: "{{ host_maintenance_allow_data_loss | default(omit, true) }}"
        same_zone: "{{ host_maintenance_same_zone | default(omit, true) }}"
        stop_blocked: "{{ host_maintenance_stop_blocked | default(omit, true) }}"
        on_blocked: "{{ host_maintenance_on_blocked | default(omit, true) }}"
        make_room: "{{ omit if host_maintenance_make_room in ['', none] else host_maintenance_make_room }}"
        allow_downtime_for: "{{ __host_maintenance_downtime_for }}"
        exclude: "{{ __host_maintenance_exclude }}"
        to_hosts: "{{ omit if host_maintenance_to_hosts in ['', none] else __host_maintenance_to_hosts }}"
        allow_partial: "{{ host_maintenance_allow_partial | default(omit, true) }}"
        on_timeout: "{{ host_maintenance_on_timeout | default(omit, true) }}"
        max_parallel: "{{ omit if host_maintenance_max_parallel in ['', none] else host_maintenance_max_parallel }}"
        timeout: "{{ omit if host_maintenance_timeout in ['', none] else host_maintenance_timeout }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __host_maintenance_cloud }}"
      delegate_to: localhost
      become: false
      register: __host_maintenance_drain
  always:
    - name: Note the moves
      ansible.builtin.set_fact:
        __host_maintenance_taken: >-
          {{ __host_maintenance_taken | reject('in', __host_maintenance_drain.skipped_hosts | default([])) | list }}
        __host_maintenance_disabled: >-
          {{ __host_maintenance_disabled + __host_maintenance_drain.hosts | default([])
             | selectattr('status', '==', 'disabled') | map(attribute='name') | list }}
        host_maintenance_result: >-
          {{ host_maintenance_result | combine(
               {'moves': __host_maintenance_drain.moves | default([]),
                'blocked': __host_maintenance_drain.blocked | default([]),
                'left': __host_maintenance_drain.left | default([])},
               list_merge='append') }}
