---
- name: Forecast, and show it however it ends
  block:
    - name: Plan every batch
      flotilla.openstack.host_maintenance_info:
        hosts: "{{ __host_maintenance_hosts }}"
        finished_hosts: >-
          {{ __host_maintenance_hosts if __host_maintenance_state == 'enabled' else host_maintenance_result.done }}
        batch_size: "{{ __host_maintenance_batch_size }}"
        reason: "{{ __host_maintenance_reason if __host_maintenance_has_reason | bool else omit }}"
        restore: "{{ __host_maintenance_restore }}"
        prefer_hosts: "{{ __host_maintenance_prefer_hosts }}"
        allow_downtime: "{{ host_maintenance_allow_downtime | default(omit, true) }}"
        allow_data_loss: "{{ host_maintenance_allow_data_loss | default(omit, true) }}"
        same_zone: "{{ host_maintenance_same_zone | default(omit, true) }}"
        stop_blocked: "{{ host_maintenance_stop_blocked | default(omit, true) }}"
        on_blocked: "{{ host_maintenance_on_blocked | default(omit, true) }}"
        make_room: "{{ omit if host_maintenance_make_room in ['', none] else host_maintenance_make_room }}"
        allow_downtime_for: "{{ __host_maintenance_downtime_for }}"
        exclude: "{{ __host_maintenance_exclude }}"
        to_hosts: "{{ omit if host_maintenance_to_hosts in ['', none] else __host_maintenance_to_hosts }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __host_maintenance_cloud }}"
      delegate_to: localhost
      become: false
      register: __host_maintenance_forecast
  always:
    - name: Show the forecast
      ansible.builtin.debug:
        msg: "{{ __host_maintenance_forecast.summary }}"
      changed_when: >-
        __host_maintenance_forecast.batches | length > 0
        or (__host_maintenance_forecast.restore or {}).moves | default([]) | length > 0
      when: __host_maintenance_forecast.batches is defined

    - name: Note the forecast
      ansible.builtin.set_fact:
        host_maintenance_result: >-
          {{ host_maintenance_result | combine({
               'moves': __host_maintenance_parts | map(attribute='moves') | flatten,
               'blocked': __host_maintenance_parts | map(attribute='blocked') | flatten,
               'left': __host_maintenance_parts | map(attribute='left') | flatten}) }}
      when: __host_maintenance_forecast.batches is defined
      vars:
        __host_maintenance_parts: >-
          {{ (__host_maintenance_forecast.batches + [__host_maintenance_forecast.restore]) | select | list }}

    - name: Note where the run would stop
      ansible.builtin.set_fact:
        host_maintenance_result: >-
          {{ host_maintenance_result | combine({
               'done': host_maintenance_result.done
                       + __host_maintenance_reached | reject('in', __host_maintenance_lost) | list,
               'failed': __host_maintenance_reached | select('in', __host_maintenance_lost) | list,
               'pending': host_maintenance_result.pending | reject('in', __host_maintenance_reached) | list}) }}
      when: __host_maintenance_forecast is failed and __host_maintenance_forecast.batches is defined
      vars:
        __host_maintenance_reached: "{{ __host_maintenance_forecast.batches | map(attribute='hosts') | flatten }}"
        __host_maintenance_lost: >-
          {{ __host_maintenance_forecast.batches | selectattr('refused') | map(attribute='hosts') | flatten
             + __host_maintenance_forecast.batches | map(attribute='skipped_hosts') | flatten }}
