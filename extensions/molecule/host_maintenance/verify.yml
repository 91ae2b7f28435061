---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check that the host is back and the policy holds
      flotilla.openstack.server_group_compliance_info:
        server_groups: web
      register: audit
      failed_when: >-
        not audit.compliant or (audit.hosts | selectattr('name', '==', 'compute6') | first).status != 'enabled'
