---
- name: Find out which host web-1 is on
  flotilla.openstack.server_group_compliance_info:
    cloud: demo-admin
  register: demo_audit

- name: Drain that host, enable it again and show the audit
  ansible.builtin.include_role:
    name: flotilla.openstack.host_maintenance
  vars:
    host_maintenance_cloud: demo-admin
    host_maintenance_hosts: >-
      {{ demo_audit.server_groups | map(attribute='members') | flatten | selectattr('name', '==', 'web-1')
         | map(attribute='host') | list }}
