---
- name: Tell the service to take no more work
  ansible.builtin.copy:
    content: "{{ inventory_hostname }}\n"
    dest: ~/draining
    mode: "0644"
