---
- name: Restart the site
  ansible.builtin.systemd_service: {name: site, state: restarted}
