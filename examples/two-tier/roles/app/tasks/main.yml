---
- name: Write the settings
  ansible.builtin.template:
    src: app.conf.j2
    dest: ~/app.conf
    mode: "0644"
  notify: Load the app settings
