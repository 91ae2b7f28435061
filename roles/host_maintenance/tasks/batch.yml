---
# A host counts as failed from here until it is done, so that the result is true wherever the run stops.
- name: Take in hand {{ __host_maintenance_batch | join(', ') }}
  ansible.builtin.set_fact:
    __host_maintenance_taken: >-
      {{ __host_maintenance_batch
         | reject('in', __host_maintenance_forecast.batches | map(attribute='skipped_hosts') | flatten
                        if __host_maintenance_forecasts | bool else []) | list }}
    __host_maintenance_disabled: []
    host_maintenance_result: >-
      {{ host_maintenance_result | combine({
           'failed': host_maintenance_result.failed + __host_maintenance_batch,
           'pending': host_maintenance_result.pending | reject('in', __host_maintenance_batch) | list}) }}

- name: Move the servers one by one, with the hooks around each
  when: __host_maintenance_hooked | bool and __host_maintenance_state != 'enabled'
  block:
    - name: Disable the hosts, and plan their moves
      ansible.builtin.include_tasks: drain.yml
      vars:
        __host_maintenance_goal: prepared

    - name: Make the moves
      ansible.builtin.include_tasks: move.yml
      loop: "{{ __host_maintenance_drain.due }}"
      loop_control:
        loop_var: __host_maintenance_movers
        label: "{{ __host_maintenance_movers | map(attribute='name') | join(', ') }}"
      vars:
        __host_maintenance_goal: drained

- name: Empty the hosts
  ansible.builtin.include_tasks: drain.yml
  when:
    - __host_maintenance_state != 'enabled' and not __host_maintenance_forecasts | bool
    - __host_maintenance_taken | length > 0
  vars:
    __host_maintenance_goal: drained

- name: Run the maintenance tasks
  ansible.builtin.include_tasks: "{{ __host_maintenance_files.tasks }}"
  when: __host_maintenance_state == 'maintained' and __host_maintenance_files.tasks != ''
  loop: "{{ __host_maintenance_taken }}"
  loop_control:
    loop_var: host_maintenance_host

- name: Let the hosts take servers again
  ansible.builtin.include_tasks: enable.yml
  when: __host_maintenance_state != 'drained' and __host_maintenance_to_enable | length > 0
  vars:
    # A host that was blocked only midway has been disabled too.
    __host_maintenance_to_enable: "{{ (__host_maintenance_taken + __host_maintenance_disabled) | unique }}"

- name: Note the hosts that are done
  ansible.builtin.set_fact:
    host_maintenance_result: >-
      {{ host_maintenance_result | combine({
           'done': host_maintenance_result.done + __host_maintenance_taken,
           'failed': host_maintenance_result.failed | reject('in', __host_maintenance_taken) | list}) }}
