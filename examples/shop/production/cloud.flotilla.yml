---
plugin: flotilla.openstack.members
cloud: production
trust_new_servers: true
