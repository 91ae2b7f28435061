---
# In place of restarting a service.
- name: Load the app settings
  ansible.builtin.copy:
    src: ~/app.conf
    dest: ~/app.loaded
    remote_src: true
    mode: "0644"
