---
scaled_service_cloud: "{{ stage }}"
scaled_service_launch_config:
  image: "{{ image }}"
  flavor: "{{ flavor }}"
  key_name: "{{ key_name }}"
  network: shop
  security_groups: []   # not `default`, which lets every server of the project in
  userdata: "#cloud-config\nruncmd: [loginctl enable-linger {{ ansible_user }}]\n"
scaled_service_placement: {policy: soft-anti-affinity}
scaled_service_rolling_update: {max_unavailable: 1}

from_bastion: {protocol: tcp, port_range_min: "{{ ansible_port }}", remote_group: bastion}
application:
  app_version: "{{ release }}"
  db_password: "{{ vault_db_password }}"
  db_hosts: "{{ groups.db | map('extract', hostvars, ['flotilla_member', 'fixed_ip']) | sort }}"

scaled_services:
  bastion:
    initial_capacity: 1
    floating_ip: {network: "{{ public_network }}"}
    security_group_rules: [{protocol: tcp, port_range_min: "{{ ansible_port }}", remote_ip_prefix: "{{ admin_cidr }}"}]
    health_check: {type: tcp, port: "{{ ansible_port }}"}
  db:
    after: [bastion]
    initial_capacity: "{{ sizes.db }}"
    launch_config: {data_volumes: [{name: data, size: 10}]}
    roles: [db]
    vars: {db_passwords: ["{{ vault_db_password }}", "{{ vault_former_db_password | default('') }}"]}
    security_group_rules:
      - "{{ from_bastion }}"
      - {protocol: tcp, port_range_min: 5432, remote_group: web}
      - {protocol: tcp, port_range_min: 5432, remote_group: worker}
  web:
    after: [db]
    initial_capacity: "{{ sizes.web }}"
    min_size: 2
    roles: [app]
    vars: "{{ application }}"
    security_group_rules: ["{{ from_bastion }}", {protocol: tcp, port_range_min: 8080, remote_ip_prefix: "{{ cidr }}"}]
    load_balancers: [{pool: shop, port: 8080, drain_seconds: "{{ longest_request }}"}]
    health_check: {type: load_balancer, grace_period: "{{ longest_start }}"}
  worker:
    after: [web]   # so a release that the web tier rejects never gets here
    initial_capacity: "{{ sizes.worker }}"
    roles: [app]
    removal_roles: [stop_app]
    vars: "{{ application }}"
    security_group_rules: ["{{ from_bastion }}"]
