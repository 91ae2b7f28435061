---
- name: Give every web server today's backends
  hosts: web
  gather_facts: false
  roles: [web]
