---
- name: Enable {{ __host_maintenance_run.to_enable | join(', ') }}
  flotilla.openstack.maintain:
    step: enable
  delegate_to: localhost
  become: false

- name: Say which hosts stay disabled
  ansible.builtin.debug:
    msg: "{{ __host_maintenance_run.report | first }}"
  when: __host_maintenance_run.report | length > 0
