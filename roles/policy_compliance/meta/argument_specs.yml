---
argument_specs:
  main:
    short_description: Audit server group policies, optionally repair them, and write a report
    description:
      - The audit needs only the reader role. It is shown and written even if the repair fails.
      - Sets the fact C(policy_compliance_result), with C(compliant), C(violations), C(unfinished_moves), C(moves)
        and C(blocked).
      - Numbers, booleans and lists may be given as text, and empty text means the default.
    author: The flotilla.openstack contributors
    options:
      policy_compliance_server_groups:
        description: Names or ids of server groups, as a list or as text with commas or line breaks. By default, all.
        type: raw
        default: ""
      policy_compliance_all_projects:
        description: Takes the groups of every project. It needs the admin role.
        type: raw
        default: false
      policy_compliance_repair:
        description: Moves servers to mend the breaches.
        type: raw
        default: false
      policy_compliance_include_soft:
        description: Lets the repair mend soft policies too.
        type: raw
        default: false
      policy_compliance_allow_downtime:
        description: Lets the repair stop running servers for their move.
        type: raw
        default: false
      policy_compliance_allow_partial:
        description: Lets the repair mend what it can before failing on what it cannot.
        type: raw
        default: false
      policy_compliance_max_moves:
        description: The most moves that the repair may make. By default, any number.
        type: raw
        default: ""
      policy_compliance_fail_on:
        description: Which remaining breaches fail the role, once the report is written. V(hard), V(any) or V(never).
        type: str
        default: hard
      policy_compliance_report:
        description:
          - Where on the controller to write the HTML page. A relative path starts at the working directory.
          - With empty text, none is written.
        type: str
        default: policy-compliance.html
      policy_compliance_on_timeout:
        description: As O(flotilla.openstack.server_group_compliance#module:on_timeout).
        type: str
        default: ""
      policy_compliance_timeout:
        description: Seconds that each single wait may take, if not the module's default.
        type: raw
        default: ""
      policy_compliance_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
        default: ""
