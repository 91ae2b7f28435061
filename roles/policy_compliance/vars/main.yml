---
# A survey gives every answer as text, and an unanswered question as "".
__policy_compliance_groups: >-
  {{ policy_compliance_server_groups | regex_findall('[^,\r\n]+')
     if policy_compliance_server_groups is string else policy_compliance_server_groups }}
__policy_compliance_every_group: >-
  {{ policy_compliance_server_groups is none or policy_compliance_server_groups | trim == '' }}
__policy_compliance_yes: ["true", "yes", "on", "1"]
__policy_compliance_no: ["false", "no", "off", "0", ""]
__policy_compliance_repair_answer: "{{ policy_compliance_repair | default(false, true) | string | trim | lower }}"
__policy_compliance_fail_on: "{{ policy_compliance_fail_on | default('hard', true) | trim | lower }}"
__policy_compliance_cloud: "{{ lookup('flotilla.openstack.service', {'cloud': policy_compliance_cloud}) }}"
