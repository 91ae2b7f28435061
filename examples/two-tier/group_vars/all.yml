---
image: cirros
network: private
key_name: ""
app_flavor: m1.tiny
ansible_user: ubuntu
ansible_python_interpreter: auto_silent

ssh_rule: &ssh {protocol: tcp, port_range_min: 22}
http_rule: &http {protocol: tcp, port_range_min: 8080}
tiers:
  bastion: {flavor: m1.tiny, rules: [*ssh], public: true, roles: [], removal_roles: []}
  app: {flavor: "{{ app_flavor }}", rules: [*ssh, *http], public: false, roles: [app], removal_roles: [drain]}
  web: {flavor: m1.tiny, rules: [*ssh, *http], public: true, roles: [web], removal_roles: []}

scaled_service_cloud: "{{ stage }}"
scaled_service_name: "{{ tier }}"
scaled_service_image: "{{ image }}"
scaled_service_network: "{{ network }}"
scaled_service_key_name: "{{ key_name }}"
scaled_service_flavor: "{{ tiers[tier].flavor }}"
scaled_service_initial_capacity: "{{ sizes[tier] }}"
scaled_service_floating_ip_network: "{{ 'public' if tiers[tier].public else '' }}"
scaled_service_security_group_rules: "{{ tiers[tier].rules }}"
scaled_service_rolling_update: {max_unavailable: 1}
scaled_service_roles: "{{ tiers[tier].roles }}"
scaled_service_removal_roles: "{{ tiers[tier].removal_roles }}"
