---
# In place of restarting a service.
- name: Load the web settings
  ansible.builtin.copy:
    src: "{{ ansible_facts.env.HOME }}/web.conf"
    dest: "{{ ansible_facts.env.HOME }}/web.loaded"
    remote_src: true
    mode: "0644"
