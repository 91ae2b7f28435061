---
- name: Tell the service to take no more work
  ansible.builtin.copy:
    content: "{{ inventory_hostname }}\n"
    dest: "{{ ansible_facts.env.HOME }}/draining"
    mode: "0644"
