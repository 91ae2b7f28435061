---
argument_specs:
  main:
    short_description: Spread or pack the load of compute hosts, and write a report
    description:
      - Needs the admin role. In check mode it shows the loads that the balance would lead to.
      - Sets the fact C(host_balance_result), with C(balanced), C(hosts), C(moves) and C(blocked).
      - Numbers, booleans and lists may be given as text, and empty text means the default.
    author: The flotilla.openstack contributors
    options:
      host_balance_hosts:
        description: As O(flotilla.openstack.host_balance#module:hosts).
        type: raw
        default: ""
      host_balance_mode:
        description: As O(flotilla.openstack.host_balance#module:mode).
        type: str
        default: ""
      host_balance_resource:
        description: As O(flotilla.openstack.host_balance#module:resource).
        type: str
        default: ""
      host_balance_threshold:
        description: As O(flotilla.openstack.host_balance#module:threshold).
        type: raw
        default: ""
      host_balance_max_moves:
        description: As O(flotilla.openstack.host_balance#module:max_moves).
        type: raw
        default: ""
      host_balance_same_zone:
        description: As O(flotilla.openstack.host_balance#module:same_zone).
        type: raw
        default: ""
      host_balance_exclude:
        description: As O(flotilla.openstack.host_balance#module:exclude).
        type: raw
        default: ""
      host_balance_allow_partial:
        description: As O(flotilla.openstack.host_balance#module:allow_partial).
        type: raw
        default: ""
      host_balance_max_parallel:
        description: As O(flotilla.openstack.host_balance#module:max_parallel).
        type: raw
        default: ""
      host_balance_on_timeout:
        description: As O(flotilla.openstack.host_balance#module:on_timeout).
        type: str
        default: ""
      host_balance_timeout:
        description: As O(flotilla.openstack.host_balance#module:timeout).
        type: raw
        default: ""
      host_balance_report:
        description:
          - Where on the controller to write the HTML page. A relative path starts at the working directory.
          - With empty text, or in check mode, none is written.
        type: str
        default: host-balance.html
      host_balance_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
        default: ""
