---
- name: Converge the scaling group
  flotilla.openstack.scaling_group:
    lifecycle: "{{ __lifecycle_terms }}"
  module_defaults:
    flotilla.openstack.scaling_group: "{{ __lifecycle_options }}"
  delegate_to: localhost
  become: false
  register: __lifecycle_call
  failed_when: __lifecycle_fatal | bool
