---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Update, configure, reboot, replace or restore a scaling group's members batch by batch
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
