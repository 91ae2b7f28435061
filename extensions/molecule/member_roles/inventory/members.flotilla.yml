---
plugin: flotilla.openstack.members
trust_new_servers: true
