---
- name: Adjust the scaling group
  flotilla.openstack.scaling_adjustment:
    lifecycle: "{{ __lifecycle_terms }}"
  module_defaults:
    flotilla.openstack.scaling_adjustment: "{{ __lifecycle_options }}"
  delegate_to: localhost
  become: false
  register: __lifecycle_call
  failed_when: __lifecycle_fatal | bool
