---
- name: Move the servers back one by one, with the hooks around each
  when: __host_maintenance_hooked | bool
  block:
    - name: Plan the way back
      flotilla.openstack.host_drain:
        hosts: "{{ __host_maintenance_hosts }}"
        state: restored
        allow_partial: true
        allow_downtime_for: "{{ __host_maintenance_downtime_for }}"
        exclude: "{{ __host_maintenance_exclude }}"
        allow_downtime: "{{ host_maintenance_allow_downtime | default(omit, true) }}"
        allow_data_loss: "{{ host_maintenance_allow_data_loss | default(omit, true) }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __host_maintenance_cloud }}"
      delegate_to: localhost
      become: false
      check_mode: true
      changed_when: false
      failed_when: false  # the last task reports whatever is in the way
      register: __host_maintenance_way_back

    - name: Make the moves
      ansible.builtin.include_tasks: move.yml
      loop: "{{ __host_maintenance_way_back.due | default([]) }}"
      loop_control:
        loop_var: __host_maintenance_movers
        label: "{{ __host_maintenance_movers | map(attribute='name') | join(', ') }}"
      vars:
        __host_maintenance_goal: restored

- name: Restore and keep the outcome
  block:
    - name: Put every server back on its host
      flotilla.openstack.host_drain:
        hosts: "{{ __host_maintenance_hosts }}"
        state: restored
        allow_partial: true
        allow_downtime_for: "{{ __host_maintenance_downtime_for }}"
        exclude: "{{ __host_maintenance_exclude }}"
        allow_downtime: "{{ host_maintenance_allow_downtime | default(omit, true) }}"
        allow_data_loss: "{{ host_maintenance_allow_data_loss | default(omit, true) }}"
        max_moves: "{{ 0 if __host_maintenance_hooked | bool else omit }}"
        on_timeout: "{{ host_maintenance_on_timeout | default(omit, true) }}"
        max_parallel: "{{ omit if host_maintenance_max_parallel in ['', none] else host_maintenance_max_parallel }}"
        timeout: "{{ omit if host_maintenance_timeout in ['', none] else host_maintenance_timeout }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __host_maintenance_cloud }}"
      delegate_to: localhost
      become: false
      register: __host_maintenance_restored
  always:
    - name: Note the moves back
      ansible.builtin.set_fact:
        host_maintenance_result: >-
          {{ host_maintenance_result | combine(
               {'moves': __host_maintenance_restored.moves | default([]),
                'blocked': __host_maintenance_restored.blocked | default([]),
                'left': __host_maintenance_restored.left | default([])},
               list_merge='append') }}
