---
- name: Start the result
  ansible.builtin.set_fact:
    host_maintenance_result:
      hosts: "{{ __host_maintenance_hosts }}"
      moves: []
      blocked: []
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
    - name: batch size
      ok: "{{ __host_maintenance_batch_size | string | trim is match('[1-9][0-9]*$') }}"
      problem: host_maintenance_batch_size must be a whole number from 1 up.
    - name: tasks
      ok: "{{ not __host_maintenance_tasks or __host_maintenance_tasks is file }}"
      problem: "host_maintenance_tasks: there is no file {{ __host_maintenance_tasks }}."
  loop_control:
    label: "{{ item.name }}"

- name: Audit the policies before
  flotilla.openstack.server_group_compliance_info:
    all_projects: true
  module_defaults:
    group/flotilla.openstack.role_cloud: "{{ {'cloud': host_maintenance_cloud} | flotilla.openstack.given }}"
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

- name: Work through the hosts
  ansible.builtin.include_tasks: batch.yml
  loop: >-
    {{ __host_maintenance_hosts | batch(__host_maintenance_batch_size | int) | list
       if __host_maintenance_state == 'maintained' else [__host_maintenance_hosts] }}
  loop_control:
    loop_var: __host_maintenance_batch

- name: Audit the policies after
  flotilla.openstack.server_group_compliance_info:
    all_projects: true
  module_defaults:
    group/flotilla.openstack.role_cloud: "{{ {'cloud': host_maintenance_cloud} | flotilla.openstack.given }}"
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
