---
policy_compliance_server_groups: ""
policy_compliance_all_projects: false
policy_compliance_repair: false
policy_compliance_include_soft: false
policy_compliance_allow_downtime: false
policy_compliance_allow_partial: false
policy_compliance_max_moves: ""
policy_compliance_fail_on: hard
policy_compliance_report: policy-compliance.html
policy_compliance_on_timeout: ""
policy_compliance_timeout: ""
policy_compliance_cloud: ""
