---
- name: Suppose that maintenance is due for {{ host_maintenance_host }}
  ansible.builtin.set_fact:
    host_maintenance_skip: false

- name: Run the tasks that can tell otherwise
  ansible.builtin.include_tasks: "{{ __host_maintenance_files.skip_if }}"

- name: Count as done {{ host_maintenance_host }}
  ansible.builtin.set_fact:
    host_maintenance_result: >-
      {{ host_maintenance_result
         | combine({'done': [host_maintenance_host], 'skipped': [host_maintenance_host]}, list_merge='append')
         | combine({'pending': host_maintenance_result.pending | reject('==', host_maintenance_host) | list}) }}
  when: host_maintenance_skip | bool
