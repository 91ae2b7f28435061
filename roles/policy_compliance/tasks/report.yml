---
- name: Audit the policies
  flotilla.openstack.server_group_compliance_info:
    server_groups: "{{ omit if __policy_compliance_every_group | bool else __policy_compliance_groups }}"
    all_projects: "{{ policy_compliance_all_projects | default(omit, true) }}"
  module_defaults:
    group/flotilla.openstack.role_cloud: "{{ __policy_compliance_cloud }}"
  delegate_to: localhost
  become: false
  register: __policy_compliance_audit

- name: Note the result
  ansible.builtin.set_fact:
    policy_compliance_result:
      compliant: "{{ __policy_compliance_audit.compliant }}"
      violations: "{{ __policy_compliance_audit.violations }}"
      unfinished_moves: "{{ __policy_compliance_audit.unfinished_moves }}"
      moves: "{{ __policy_compliance_repair.moves | default([]) }}"
      blocked: "{{ __policy_compliance_repair.blocked | default([]) }}"

- name: Show the audit
  ansible.builtin.debug:
    msg: "{{ __policy_compliance_audit | flotilla.openstack.compliance_table }}"

- name: Write the report
  ansible.builtin.copy:
    content: >-
      {{ __policy_compliance_audit
         | flotilla.openstack.compliance_html(note=now(true, 'Audited at %Y-%m-%d %H:%M UTC')) }}
    dest: "{{ policy_compliance_report | expanduser | realpath }}"
    mode: "0640"
  delegate_to: localhost
  become: false
  diff: false
  changed_when: false  # the page is output, not state
  when: policy_compliance_report | default('', true) | length > 0
