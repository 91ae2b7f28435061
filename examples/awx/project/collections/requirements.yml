---
collections:
  # The git URL of your clone of flotilla.openstack. Pin `version` to a tag or a commit.
  - name: https://git.example.com/ops/flotilla.openstack.git
    type: git
    version: main
