---
- name: Write the message
  ansible.builtin.template:
    src: motd.j2
    dest: "{{ ansible_facts.env.HOME }}/motd"
    mode: "0644"
  notify: Show the message
