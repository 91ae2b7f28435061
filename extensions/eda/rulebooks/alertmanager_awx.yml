---
# Launches the job template of examples/awx: see docs/tenants/scaling.md.
- name: Scale on Alertmanager's alerts
  hosts: localhost
  sources:
    - name: alertmanager
      eda.builtin.webhook:
        host: "{{ FLOTILLA_LISTEN | default('127.0.0.1') }}"
        port: "{{ FLOTILLA_PORT | default(5050) }}"
        # `tojson` keeps text as text, even if it looks like a number.
        token: "{{ FLOTILLA_TOKEN | string | tojson }}"
      filters:
        - flotilla.openstack.scale_requests:
            cooldown: 300
  rules:
    - name: Scale the group
      condition: event.scale.request_id is defined
      action:
        run_job_template:
          name: Scale a group
          organization: "{{ FLOTILLA_ORGANIZATION | default('Default') }}"
          # The template takes only its survey's variables.
          include_events: false
          job_args:
            extra_vars:
              scale_group: "{{ event.scale.group | tojson }}"
              scale_adjustment: "{{ event.scale.adjustment }}"
              scale_adjustment_type: "{{ event.scale.adjustment_type }}"
              scale_cooldown: "{{ event.scale.cooldown }}"
              scale_request_id: "{{ event.scale.request_id }}"
