---
- name: Update the inventory
  ansible.builtin.import_tasks: inventory.yml

- name: Run the hook files
  ansible.builtin.import_tasks: hooks.yml

- name: Go on
  ansible.builtin.import_tasks: step.yml
