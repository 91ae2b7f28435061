---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Spread or pack the load of compute hosts, and write a report
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
