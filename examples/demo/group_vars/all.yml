---
ansible_python_interpreter: auto_silent
ansible_pipelining: true
release: "1.0"
image: cirros

scaled_services:
  web:
    launch_config: {image: "{{ image }}", flavor: m1.tiny, network: private}
    roles: [site]
    vars: {app_version: "{{ release }}"}
    initial_capacity: 2
    floating_ip: {network: public}
    security_group_rules: [{protocol: tcp, port_range_min: 8080}]
    placement: {policy: anti-affinity}
    load_balancers: [{pool: web, port: 8080, drain_seconds: 1}]
    health_check: {type: http, port: 8080, grace_period: 0, interval: 1}
    rolling_update: {max_surge: 2, max_unavailable: 1}
