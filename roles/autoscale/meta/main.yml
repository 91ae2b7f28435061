---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Size a scaling group for its load and its schedules
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
