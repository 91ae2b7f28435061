---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Deploy or remove a launch configuration and a scaling group, from one description
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
