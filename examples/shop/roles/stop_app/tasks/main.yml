---
- name: Let the worker finish its job
  ansible.builtin.systemd_service: {name: shop, scope: user, state: stopped}
