---
- name: Write the settings
  ansible.builtin.copy:
    content: |
      DISK={{ (flotilla_member.volumes | items2dict(key_name='name', value_name='path')).data }}
      PASSWORDS={{ db_passwords | select | join(",") }}
    dest: "{{ ansible_facts.env.HOME }}/db.env"
    mode: "0600"
  no_log: true
