---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Call a scaling module and run its hooks, for the other roles
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
