---
- name: Give every web server today's backends
  hosts: web
  roles: [web]
