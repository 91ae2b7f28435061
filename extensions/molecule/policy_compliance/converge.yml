---
- name: Converge
  hosts: localhost
  gather_facts: false
  roles:
    - role: flotilla.openstack.policy_compliance
      policy_compliance_server_groups: [web]
      policy_compliance_repair: true
      policy_compliance_report: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/report.html"
