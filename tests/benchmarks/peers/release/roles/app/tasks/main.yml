---
- name: Make the release's folder
  ansible.builtin.file:
    path: "{{ ansible_facts.env.HOME }}/releases/{{ app_version }}"
    state: directory
    mode: "0755"

- name: Write the settings
  ansible.builtin.template:
    src: app.conf.j2
    dest: "{{ ansible_facts.env.HOME }}/app.conf"
    mode: "0644"
  notify: Restart the application
