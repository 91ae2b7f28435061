---
- name: Find out which version the group would take
  flotilla.openstack.scaling_group:
    lifecycle: "{{ __lifecycle_terms }}"
    skip_hooks: "{{ __lifecycle_now.state.skip_hooks }}"
    fenced: "{{ scaled_service_fenced | default([], true) }}"
  module_defaults:
    flotilla.openstack.scaling_group: "{{ lookup('flotilla.openstack.service', lifecycle_options) }}"
  delegate_to: localhost
  become: false
  check_mode: true
  diff: false
  changed_when: false
  register: __rollout_forecast

- name: Check that it is the expected one
  ansible.builtin.assert:
    that: __rollout_version | string == rollout_expected_version | string | trim
    fail_msg: >-
      {{ rollout_group }} would take version {{ __rollout_version }}, and not the expected
      {{ rollout_expected_version }}. Nothing was changed. Look at the plan again.
    quiet: true
  vars:
    __code: conflict
    __rollout_version: "{{ __rollout_forecast.scaling_group.launch_config_version }}"
