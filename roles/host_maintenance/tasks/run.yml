---
- name: Start the result
  ansible.builtin.set_fact:
    host_maintenance_result:
      hosts: "{{ __host_maintenance_hosts }}"
      done: []
      failed: []
      pending: "{{ __host_maintenance_hosts }}"
      skipped: []
      moves: []
      blocked: []
      left: []
      compliant:

- name: Check the settings before any host is touched
  ansible.builtin.assert:
    that: item.ok | bool
    fail_msg: "{{ item.problem }}"
    quiet: true
  loop:
    - name: hosts
      ok: "{{ __host_maintenance_hosts | length > 0 }}"
      problem: host_maintenance_hosts names no host.
    - name: state
      ok: "{{ __host_maintenance_state in ['maintained', 'drained', 'enabled'] }}"
      problem: host_maintenance_state must be maintained, drained or enabled.
    - name: batch size
      ok: "{{ __host_maintenance_batch_size | string | trim is match('[1-9][0-9]*$') }}"
      problem: host_maintenance_batch_size must be a whole number from 1 up.
    - name: restore
      ok: "{{ host_maintenance_restore | string | trim | lower in __host_maintenance_yes + __host_maintenance_no }}"
      problem: host_maintenance_restore must be true or false.
  loop_control:
    label: "{{ item.name }}"

- name: Check that the tasks files exist
  ansible.builtin.assert:
    that: item.value is file
    fail_msg: "host_maintenance_{{ item.key }}: there is no file {{ item.value }}."
    quiet: true
  loop: "{{ __host_maintenance_files | dict2items | selectattr('value') | list }}"
  loop_control:
    label: "{{ item.key }}"

- name: Audit the policies before
  flotilla.openstack.server_group_compliance_info:
    all_projects: true
  module_defaults:
    group/flotilla.openstack.role_cloud: "{{ __host_maintenance_cloud }}"
  delegate_to: localhost
  become: false
  register: __host_maintenance_before

- name: Check that every host exists
  ansible.builtin.assert:
    that: __host_maintenance_unknown | length == 0
    fail_msg: "There is no compute host {{ __host_maintenance_unknown | join(', ') }}. Nothing was changed."
    quiet: true
  vars:
    __host_maintenance_unknown: >-
      {{ __host_maintenance_hosts | difference(__host_maintenance_before.hosts | map(attribute='name') | list) }}

- name: Find the hosts that need no maintenance
  ansible.builtin.include_tasks: skip_if.yml
  when: __host_maintenance_files.skip_if != '' and __host_maintenance_state != 'enabled'
  loop: "{{ __host_maintenance_hosts }}"
  loop_control:
    loop_var: host_maintenance_host

- name: Forecast the run
  ansible.builtin.include_tasks: forecast.yml
  when: __host_maintenance_forecasts | bool

- name: Finish what an earlier run left undone on those hosts
  ansible.builtin.include_tasks: enable.yml
  when: __host_maintenance_state == 'maintained' and host_maintenance_result.skipped | length > 0
  vars:
    __host_maintenance_to_enable: "{{ host_maintenance_result.skipped }}"

- name: Work through the hosts
  ansible.builtin.include_tasks: batch.yml
  loop: >-
    {{ host_maintenance_result.pending
       | batch(__host_maintenance_batch_size | int if __host_maintenance_state == 'maintained'
               else __host_maintenance_hosts | length) | list }}
  loop_control:
    loop_var: __host_maintenance_batch

- name: Put the servers back
  ansible.builtin.include_tasks: restore.yml
  when: __host_maintenance_restore | bool and __host_maintenance_state != 'drained' and not ansible_check_mode

- name: Say which hosts were blocked
  ansible.builtin.debug:
    msg: "Blocked, and so left out: {{ host_maintenance_result.failed | join(', ') }}"
  when: host_maintenance_result.failed | length > 0

- name: Audit the policies after
  flotilla.openstack.server_group_compliance_info:
    all_projects: true
  module_defaults:
    group/flotilla.openstack.role_cloud: "{{ __host_maintenance_cloud }}"
  delegate_to: localhost
  become: false
  register: __host_maintenance_after

- name: Note the audit
  ansible.builtin.set_fact:
    host_maintenance_result: >-
      {{ host_maintenance_result | combine({'compliant': __host_maintenance_after.compliant}) }}

- name: Show the audit
  ansible.builtin.debug:
    msg: "{{ __host_maintenance_after | flotilla.openstack.compliance_table }}"

- name: Verify that every policy that held still does
  ansible.builtin.assert:
    that: __host_maintenance_broken | length == 0
    fail_msg: >-
      The hard policy of {{ __host_maintenance_broken | join(', ') }} held before the maintenance and does not now.
      Mend it with the role policy_compliance.
    quiet: true
  vars:
    __code: move_failed
