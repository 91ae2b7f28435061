---
- name: Write the settings
  ansible.builtin.template:
    src: app.conf.j2
    dest: "{{ ansible_facts.env.HOME }}/app.conf"
    mode: "0644"
  notify: Load the app settings

- name: Take work again, as after a resize
  ansible.builtin.file:
    path: "{{ ansible_facts.env.HOME }}/draining"
    state: absent
