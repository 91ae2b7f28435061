---
- name: Write the settings
  ansible.builtin.template:
    src: web.conf.j2
    dest: "{{ ansible_facts.env.HOME }}/web.conf"
    mode: "0644"
  notify: Load the web settings
