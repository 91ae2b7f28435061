---
- name: Start the result
  ansible.builtin.set_fact:
    cloud_check_result: {}

- name: Check the cloud
  flotilla.openstack.cloud_check:
  # Not `omit`, which would also remove a `cloud` that the play's module_defaults give.
  module_defaults:
    flotilla.openstack.cloud_check: "{{ lookup('flotilla.openstack.service', __cloud_check_options) }}"
  delegate_to: localhost
  become: false
  register: cloud_check_result

- name: Show what works
  ansible.builtin.debug:
    msg: "{{ cloud_check_result.summary }}"
