---
plugin: flotilla.openstack.members
groups:
  outdated: flotilla_member.outdated
