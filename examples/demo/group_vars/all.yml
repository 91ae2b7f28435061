---
ansible_python_interpreter: auto_silent
ansible_pipelining: true
faults_file: "{{ lookup('ansible.builtin.env', 'OS_CLIENT_CONFIG_FILE') | dirname }}/faults.json"
checkout: "{{ playbook_dir }}/../.."
client_command: ["{{ ansible_playbook_python }}", -m, examples.demo.client]
client_file: "{{ faults_file | dirname }}/run/demo-client"
ansible_async_dir: "{{ faults_file | dirname }}/run/async"

scaled_service_name: web
scaled_service_roles: [site]
scaled_service_launch_config: {image: cirros, flavor: m1.tiny, network: private}
scaled_service_initial_capacity: 2
scaled_service_max_size: 6
scaled_service_floating_ip: {network: public}
scaled_service_security_group_rules: [{protocol: tcp, port_range_min: 8080}]
scaled_service_placement: {policy: anti-affinity}
scaled_service_availability_zones: [az1, az2]
scaled_service_load_balancers: [{pool: web, port: 8080, drain_seconds: 3}]
scaled_service_health_check: {type: http, port: 8080, grace_period: 0, interval: 1}
scaled_service_rolling_update: {max_surge: 2, max_unavailable: 0}
