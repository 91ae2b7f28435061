---
# In place of restarting a service.
- name: Load the web settings
  ansible.builtin.copy:
    src: ~/web.conf
    dest: ~/web.loaded
    remote_src: true
    mode: "0644"
