---
# Add these to your project's group_vars/all.yml. The values come from autoscale.env, so the token stays out of git.
autoscale_prometheus:
  url: "{{ lookup('ansible.builtin.env', 'PROMETHEUS_URL') }}"
  token: "{{ lookup('ansible.builtin.env', 'PROMETHEUS_TOKEN') }}"
autoscale_require_values: true
