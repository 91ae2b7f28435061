---
- name: Write the home page
  ansible.builtin.template:
    src: index.html.j2
    dest: ~/index.html
    mode: "0644"
  notify: Publish it
