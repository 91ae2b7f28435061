---
- name: Restart the application
  ansible.builtin.command: cp app.conf app.running
  changed_when: true
