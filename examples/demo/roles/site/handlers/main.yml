---
- name: Publish it
  ansible.builtin.copy:
    src: ~/index.html
    dest: ~/public/
    remote_src: true
    mode: "0644"
