---
# In place of restarting a service.
- name: Load the app settings
  ansible.builtin.copy:
    src: "{{ ansible_facts.env.HOME }}/app.conf"
    dest: "{{ ansible_facts.env.HOME }}/app.loaded"
    remote_src: true
    mode: "0644"
