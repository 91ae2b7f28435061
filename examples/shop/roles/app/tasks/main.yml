---
- name: Upload the release
  ansible.builtin.copy:
    src: "{{ playbook_dir }}/releases/{{ app_version }}"
    dest: "{{ ansible_facts.env.HOME }}/releases/"
    mode: "0644"

- name: Write the settings
  ansible.builtin.template:
    src: shop.env.j2
    dest: "{{ ansible_facts.env.HOME }}/shop.env"
    mode: "0600"
  no_log: true
  notify: Restart the shop

- name: Install the unit
  ansible.builtin.copy:
    src: shop.service
    dest: "{{ ansible_facts.env.HOME }}/.config/systemd/user/"
    mode: "0644"
  notify: Restart the shop

- name: Switch to the release
  ansible.builtin.file:
    src: releases/{{ app_version }}
    dest: "{{ ansible_facts.env.HOME }}/www"
    state: link
  notify: Restart the shop

- name: Start the shop
  ansible.builtin.systemd_service: {name: shop, scope: user, state: started, enabled: true}
