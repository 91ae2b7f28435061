---
- name: Start Ansible and do nothing
  hosts: localhost
  gather_facts: false
  tasks: []
