---
plugin: flotilla.openstack.members
cloud: staging
trust_new_servers: true
