---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Tell what works on this cloud, with these credentials
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
