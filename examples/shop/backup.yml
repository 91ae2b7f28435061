---
- name: Back up the database
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take a snapshot of each data volume, and keep the last seven sets
      flotilla.openstack.scaling_group_snapshot: {cloud: "{{ stage }}", group: db, name: nightly, keep: 7}
