---
- name: Write the message
  ansible.builtin.copy:
    content: "{{ motd_greeting }} from {{ inventory_hostname }} on {{ ansible_facts.system }}"
    dest: ~/motd
    mode: "0644"
  notify: Show the message
