---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Show the scaling groups, and write a report
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
