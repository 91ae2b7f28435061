---
- name: Start
  ansible.builtin.import_tasks: start.yml

- name: Converge
  ansible.builtin.import_tasks: converge.yml
