---
collections:
  - name: openstack.cloud
    version: 2.6.0
