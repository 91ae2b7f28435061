---
- name: Heal the scaling group
  flotilla.openstack.scaling_group_heal:
    lifecycle: "{{ __lifecycle_terms }}"
    skip_hooks: "{{ __lifecycle_now.state.skip_hooks }}"
    fenced: "{{ scaled_service_fenced | default([], true) }}"
  module_defaults:
    flotilla.openstack.scaling_group_heal: "{{ __lifecycle_options }}"
  delegate_to: localhost
  become: false
  register: __lifecycle_call
  failed_when: false  # finish.yml fails, once the servers that came up have had their hooks
  when: __lifecycle_news | bool
