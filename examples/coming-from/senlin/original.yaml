---
# One profile and four policies. Each is a file of its own, and each policy is attached to the cluster of:
#   openstack cluster create --profile worker --desired-capacity 2 --min-size 1 --max-size 4 worker
- type: os.nova.server
  version: 1.0
  properties: {image: cirros, flavor: m1.tiny, networks: [{network: private}]}
- type: senlin.policy.affinity
  version: 1.0
  properties: {servergroup: {policies: anti-affinity}}
- type: senlin.policy.zone_placement
  version: 1.0
  properties: {zones: [{name: az1}, {name: az2}]}
- type: senlin.policy.deletion
  version: 1.1
  properties: {criteria: OLDEST_FIRST}
- type: senlin.policy.health
  version: 1.1
  properties:
    detection: {detection_modes: [{type: NODE_STATUS_POLLING}]}
    recovery: {actions: [{name: RECREATE}]}
