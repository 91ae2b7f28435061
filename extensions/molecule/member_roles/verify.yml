---
- name: Verify
  hosts: web
  gather_facts: false
  tasks:
    - name: Read what the role's handler left
      ansible.builtin.command: cat motd.shown
      changed_when: false
      register: shown
      failed_when: shown.stdout != 'Hello from ' ~ inventory_hostname ~ ' on Linux'

- name: Verify that there were members to look at
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Count them
      ansible.builtin.assert:
        that: groups.web | length == 2
