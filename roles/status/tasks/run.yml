---
- name: Start the result
  ansible.builtin.set_fact:
    status_result: {}

- name: Read the groups
  flotilla.openstack.scaling_group_info:
    include_deleted: true
  # Not `omit`, which would also remove a `cloud` that the play's module_defaults give.
  module_defaults:
    flotilla.openstack.scaling_group_info: "{{ lookup('flotilla.openstack.service', __status_options) }}"
  delegate_to: localhost
  become: false
  register: __status_found

- name: Keep the result
  ansible.builtin.set_fact:
    status_result:
      groups: "{{ __status_found.scaling_groups | map(attribute='name') | list }}"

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
