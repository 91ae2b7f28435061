---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Replace a scaling group's unhealthy members and restore its placement policy
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
