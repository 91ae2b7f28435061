---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Stop or start the servers of a scaling group
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
