---
- name: Install the release
  ansible.builtin.copy:
    src: "{{ playbook_dir }}/../shop/releases/{{ app_version }}/"
    dest: ~/releases/{{ app_version }}/
    mode: "0644"

- name: Switch to {{ app_version }}
  ansible.builtin.file:
    src: releases/{{ app_version }}
    dest: ~/www
    state: link
  notify: Restart the site
