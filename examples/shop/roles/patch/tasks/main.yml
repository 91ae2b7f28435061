---
# A stand-in. On Ubuntu, write `ansible.builtin.apt: {update_cache: true, upgrade: dist}` with `become: true`.
- name: Note the patch
  ansible.builtin.lineinfile:
    path: "{{ ansible_facts.env.HOME }}/patches"
    line: "{{ ansible_facts.date_time.iso8601 }}"
    create: true
    mode: "0644"
