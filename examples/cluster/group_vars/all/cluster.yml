---
image: cirros
flavor: m1.tiny
network: private
key_name: ""
data_size: 1
addresses: [10.0.0.11, 10.0.0.12, 10.0.0.13]
client_port: 2379
clients: 10.0.0.0/24

scaled_service_name: etcd
scaled_service_launch_config:
  image: "{{ image }}"
  flavor: "{{ flavor }}"
  network: "{{ network }}"
  key_name: "{{ key_name }}"
  substitute: true
  userdata: "{{ cloud_init }}"
  metadata: {peer_url: "http://%fixed_ip%:2380"}
  data_volumes: [{name: data, size: "{{ data_size }}"}]
scaled_service_desired_capacity: "{{ addresses | length }}"
scaled_service_fixed_ips: "{{ {network: addresses} }}"
scaled_service_placement: {policy: anti-affinity}
scaled_service_security_group_rules:
  - {protocol: tcp, port_range_min: 2380, remote_group: self}
  - {protocol: tcp, port_range_min: "{{ client_port }}", remote_ip_prefix: "{{ clients }}"}
scaled_service_rolling_update: {max_unavailable: 1}
scaled_service_health_check: {type: http, port: "{{ client_port }}", path: /health, grace_period: 300}
