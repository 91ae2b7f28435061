---
galaxy_info:
  author: The flotilla.openstack contributors
  description: Drain compute hosts, run your tasks, enable the hosts and verify the policies
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
dependencies: []
