---
- name: Enable {{ __host_maintenance_to_enable | join(', ') }}
  flotilla.openstack.host_drain:
    hosts: "{{ __host_maintenance_to_enable }}"
    state: enabled
    reason: "{{ __host_maintenance_reason if __host_maintenance_has_reason | bool else omit }}"
    keep_disabled: true
    wait: true  # whatever the module defaults say: the next batch must not start beside a dead host
    timeout: "{{ omit if host_maintenance_timeout in ['', none] else host_maintenance_timeout }}"
  module_defaults:
    group/flotilla.openstack.role_cloud: "{{ __host_maintenance_cloud }}"
  delegate_to: localhost
  become: false
  register: __host_maintenance_enabled

- name: Say which hosts stay disabled
  ansible.builtin.debug:
    msg: "Disabled before for another reason, and left so: {{ __host_maintenance_spared | join(', ') }}"
  when: __host_maintenance_spared | length > 0
  vars:
    __host_maintenance_spared: >-
      {{ __host_maintenance_enabled.hosts | selectattr('status', '==', 'disabled') | map(attribute='name') | list }}
