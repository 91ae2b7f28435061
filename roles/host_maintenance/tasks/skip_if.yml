---
- name: Suppose that maintenance is due for {{ host_maintenance_host }}
  ansible.builtin.set_fact:
    host_maintenance_skip: false

- name: Run the tasks that can tell otherwise
  ansible.builtin.include_tasks: "{{ __host_maintenance_run.files.skip_if }}"
  vars:
    host_maintenance_result: "{{ __host_maintenance_run.result }}"

- name: Skip {{ host_maintenance_host }}
  flotilla.openstack.maintain:
    step: skip
    subject: "{{ [host_maintenance_host] }}"
  when: host_maintenance_skip | bool
