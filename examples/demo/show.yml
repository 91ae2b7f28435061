---
- name: Read the group
  flotilla.openstack.scaling_group_info:
    name: web
    health: true
  register: demo_now

- name: Members
  ansible.builtin.debug:
    msg: "{{ lines.splitlines() }}"
  vars:
    lines: |
      {% for it in demo_now.scaling_groups[0].members %}
      {{ '%-6s %-15s %-4s version %s  server %.8s  %s' | format(
         it.name, it.floating_ip, it.availability_zone, it.launch_config_version, it.id, it.health) }}
      {% endfor %}
