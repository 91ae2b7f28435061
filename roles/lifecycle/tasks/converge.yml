---
- name: Bring the group in line
  ansible.builtin.include_tasks: "call_{{ lifecycle_module }}.yml"
  vars:
    __lifecycle_options: "{{ lookup('flotilla.openstack.service', lifecycle_options) }}"
  when: not __lifecycle_now.state.error

- name: Note
  ansible.builtin.import_tasks: note.yml

- name: Attend to the members that wait for roles or hooks
  ansible.builtin.include_tasks: attend.yml
  when: __lifecycle_now.due | length > 0
