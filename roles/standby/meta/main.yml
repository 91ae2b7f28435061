---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Take members of a scaling group out of service, or put them back
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
