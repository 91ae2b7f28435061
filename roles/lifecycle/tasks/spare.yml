---
- name: Go without the removal roles of a member that cannot be reached
  ansible.builtin.meta: end_host
  when: __lifecycle_login is failed
