---
- name: Take as long as an installation
  ansible.builtin.command: sleep {{ lookup('ansible.builtin.env', 'ROLE_SECONDS') }}
  changed_when: true
