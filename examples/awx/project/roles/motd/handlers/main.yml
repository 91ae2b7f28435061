---
- name: Show the message
  ansible.builtin.command: cp motd motd.shown
  changed_when: true
