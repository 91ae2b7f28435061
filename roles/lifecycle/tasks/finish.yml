---
- name: Keep the result  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    "{{ lifecycle_result_name }}": "{{ __lifecycle_result }}"  # noqa: var-naming[no-jinja]
    scaled_services_result: "{{ lookup('flotilla.openstack.lifecycle', 'by_name') }}"

- name: List the changes that came before the failure
  ansible.builtin.debug:
    msg: "{{ lookup('flotilla.openstack.lifecycle', 'summary') }}"
  when: __lifecycle_result.msg is defined and __lifecycle_result.summary | length > 0

- name: Report
  ansible.builtin.debug:
    msg: "{{ lookup('flotilla.openstack.lifecycle', 'report') }}"
  failed_when: __lifecycle_result.msg is defined
