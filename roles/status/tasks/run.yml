---
- name: Start the result
  ansible.builtin.set_fact:
    status_result: {}
    __status_plan: "{{ lookup('flotilla.openstack.status', 'plan') }}"

- name: Refuse a mistake in the variables
  ansible.builtin.fail:
    msg: "{{ __status_plan.msg }}"
  vars:
    __code: invalid_input
  when: __status_plan.msg is defined

- name: Read the groups
  flotilla.openstack.scaling_group_info:
    include_deleted: true
  # Not `omit`, which would also remove a `cloud` that the play's module_defaults give.
  module_defaults:
    flotilla.openstack.scaling_group_info: "{{ lookup('flotilla.openstack.status', 'options', call=__status_call) }}"
  loop: "{{ __status_plan.calls }}"
  loop_control:
    loop_var: __status_call
    label: "cloud {{ __status_call + 1 }} of {{ __status_plan.calls | length }}"
  delegate_to: localhost
  become: false
  register: __status_read

- name: Join what was read
  ansible.builtin.set_fact:
    __status_found: "{{ lookup('flotilla.openstack.status', 'found', looped=__status_read) }}"

- name: Keep the result
  ansible.builtin.set_fact:
    status_result: "{{ lookup('flotilla.openstack.status', 'result', found=__status_found) }}"

- name: Show the groups
  ansible.builtin.debug:
    msg: "{{ __status_found | flotilla.openstack.status_table }}"

- name: Write the page to {{ status_report }}
  ansible.builtin.copy:
    content: "{{ __status_found | flotilla.openstack.status_html }}"
    dest: "{{ status_report | expanduser | realpath }}"
    mode: "0640"
  delegate_to: localhost
  become: false
  diff: false
  changed_when: false  # the page is output, not state
  when: status_report | default('', true) | length > 0

- name: Fail on the findings
  ansible.builtin.fail:
    msg: "{{ status_result.msg }}"
  vars:
    __code: blocked
  when: status_result.msg is defined
