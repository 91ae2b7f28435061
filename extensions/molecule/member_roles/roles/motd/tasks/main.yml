---
- name: Write the message
  ansible.builtin.copy:
    content: Welcome to {{ inventory_hostname }} on {{ ansible_facts.system }}
    dest: ~/motd
    mode: "0644"
  notify: Show the message
