---
plugin: flotilla.openstack.members
trust_new_servers: true
groups:
  outdated: flotilla_member.outdated
