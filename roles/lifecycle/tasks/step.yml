---
- name: Bring the group in line
  flotilla.openstack.converge:
    step: {run: "{{ __lifecycle_step.run }}"}
  delegate_to: localhost
  become: false
  register: __lifecycle_step
