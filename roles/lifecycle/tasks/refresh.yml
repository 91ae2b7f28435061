---
- name: Read the inventory again
  ansible.builtin.meta: refresh_inventory
