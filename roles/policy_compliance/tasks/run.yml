---
- name: Start the result
  ansible.builtin.set_fact:
    policy_compliance_result: {}

- name: Check the settings
  ansible.builtin.assert:
    that:
      - __policy_compliance_repair_answer | string in __policy_compliance_yes + __policy_compliance_no
      - __policy_compliance_fail_on in ['hard', 'any', 'never']
    fail_msg: policy_compliance_repair must be true or false, and policy_compliance_fail_on hard, any or never.
    quiet: true

- name: Repair, and report however that ends
  block:
    - name: Mend the breaches
      flotilla.openstack.server_group_compliance:
        server_groups: "{{ omit if __policy_compliance_every_group | bool else __policy_compliance_groups }}"
        all_projects: "{{ policy_compliance_all_projects | default(omit, true) }}"
        include_soft: "{{ policy_compliance_include_soft | default(omit, true) }}"
        allow_downtime: "{{ policy_compliance_allow_downtime | default(omit, true) }}"
        allow_partial: "{{ policy_compliance_allow_partial | default(omit, true) }}"
        max_moves: "{{ omit if policy_compliance_max_moves in ['', none] else policy_compliance_max_moves }}"
        on_timeout: "{{ policy_compliance_on_timeout | default(omit, true) }}"
        timeout: "{{ omit if policy_compliance_timeout in ['', none] else policy_compliance_timeout }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __policy_compliance_cloud }}"
      delegate_to: localhost
      become: false
      when: __policy_compliance_repair_answer | string in __policy_compliance_yes
      register: __policy_compliance_repair
  always:
    - name: Report
      ansible.builtin.import_tasks: report.yml

- name: Fail on the breaches that remain
  ansible.builtin.assert:
    that:
      - __policy_compliance_audit.compliant
      - __policy_compliance_fail_on == 'hard' or __policy_compliance_audit.violations | length == 0
    fail_msg: "{{ __policy_compliance_audit | flotilla.openstack.compliance_table | last }}."
    quiet: true
  vars:
    __code: blocked
  when:
    - __policy_compliance_fail_on != 'never'
    - not ansible_check_mode or __policy_compliance_repair is skipped  # a rehearsed repair fails by itself
