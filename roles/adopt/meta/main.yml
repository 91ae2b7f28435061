---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Make a scaling group from servers that run, or from a Heat stack
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
