---
- name: Drain and keep the outcome
  when: __host_maintenance_state != 'enabled'
  block:
    - name: Drain {{ __host_maintenance_batch | join(', ') }}
      flotilla.openstack.host_drain:
        hosts: "{{ __host_maintenance_batch }}"
        reason: "{{ omit if __host_maintenance_spared else __host_maintenance_reason }}"
        allow_downtime: "{{ host_maintenance_allow_downtime | default(omit, true) }}"
        allow_data_loss: "{{ host_maintenance_allow_data_loss | default(omit, true) }}"
        allow_partial: "{{ host_maintenance_allow_partial | default(omit, true) }}"
        max_parallel: "{{ omit if host_maintenance_max_parallel in ['', none] else host_maintenance_max_parallel }}"
        timeout: "{{ omit if host_maintenance_timeout in ['', none] else host_maintenance_timeout }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ {'cloud': host_maintenance_cloud} | flotilla.openstack.given }}"
      delegate_to: localhost
      become: false
      register: __host_maintenance_drain
  always:
    - name: Note the moves
      ansible.builtin.set_fact:
        host_maintenance_result: >-
          {{ host_maintenance_result | combine(
               {'moves': __host_maintenance_drain.moves | default([]),
                'blocked': __host_maintenance_drain.blocked | default([])},
               list_merge='append') }}

- name: Run the maintenance tasks
  ansible.builtin.include_tasks: "{{ __host_maintenance_tasks }}"
  when: __host_maintenance_state == 'maintained' and __host_maintenance_tasks | length > 0
  loop: "{{ __host_maintenance_batch }}"
  loop_control:
    loop_var: host_maintenance_host

- name: Enable {{ __host_maintenance_batch | join(', ') }}
  flotilla.openstack.host_drain:
    hosts: "{{ __host_maintenance_due }}"
    state: enabled
    wait: true  # whatever the module defaults say: the next batch must not start beside a dead host
    timeout: "{{ omit if host_maintenance_timeout in ['', none] else host_maintenance_timeout }}"
  module_defaults:
    group/flotilla.openstack.role_cloud: "{{ {'cloud': host_maintenance_cloud} | flotilla.openstack.given }}"
  delegate_to: localhost
  become: false
  when: __host_maintenance_state != 'drained' and __host_maintenance_due | length > 0
  vars:
    __host_maintenance_due: >-
      {{ __host_maintenance_batch
         | difference(__host_maintenance_spared if __host_maintenance_state == 'maintained' else []) }}

- name: Say which hosts stay disabled
  ansible.builtin.debug:
    msg: "Disabled before for another reason, and left so: {{ __host_maintenance_spared | join(', ') }}"
  when: __host_maintenance_state == 'maintained' and __host_maintenance_spared | length > 0
