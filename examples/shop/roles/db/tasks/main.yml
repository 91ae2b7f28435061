---
- name: Write the settings
  ansible.builtin.copy:
    content: |
      DISK={{ (flotilla_member.volumes | items2dict(key_name='name', value_name='path')).data }}
      PASSWORD={{ db_password }}
    dest: "{{ ansible_facts.env.HOME }}/db.env"
    mode: "0600"
  no_log: true
