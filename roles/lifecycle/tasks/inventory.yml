---
- name: Have the inventory plugin look again
  ansible.builtin.include_tasks: refresh.yml
  when: "'flotilla' in groups and __lifecycle_now.result.changed and not ansible_check_mode"

- name: Add what the inventory lacks
  ansible.builtin.import_tasks: hosts.yml
