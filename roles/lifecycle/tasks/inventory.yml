---
# Two steps, because a member's SSH settings build on those that it gets from its group.
- name: Put the members into their inventory group
  ansible.builtin.add_host:
    name: "{{ __lifecycle_host.name }}"
    groups: "{{ __lifecycle_host.group }}"
  loop: "{{ lookup('flotilla.openstack.lifecycle', 'joining') }}"
  loop_control:
    loop_var: __lifecycle_host
    label: "{{ __lifecycle_host.name }}"
  changed_when: false

- name: Give the members their addresses
  ansible.builtin.add_host:
  module_defaults:
    ansible.builtin.add_host: "{{ __lifecycle_host.host }}"
  loop: "{{ lookup('flotilla.openstack.lifecycle', 'hosts') }}"
  loop_control:
    loop_var: __lifecycle_host
    label: "{{ __lifecycle_host.label }}"
  changed_when: false
