---
- name: Write the message
  ansible.builtin.template:
    src: motd.j2
    dest: ~/motd
    mode: "0644"
  notify: Show the message
