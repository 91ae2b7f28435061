---
- name: Restart the shop
  ansible.builtin.systemd_service: {name: shop, scope: user, state: restarted, daemon_reload: true}
