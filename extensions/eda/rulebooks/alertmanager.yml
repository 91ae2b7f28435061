---
# Runs the scale playbook on this machine, in a copy of the project from --project-tarball: see docs/tenants/scaling.md.
- name: Scale on Alertmanager's alerts
  # This becomes the playbook's --limit. With localhost alone, Ansible refuses an inventory that does not list it.
  hosts: all,localhost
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
        run_playbook:
          name: flotilla.openstack.scale
          extra_vars:
            scale_group: "{{ event.scale.group | tojson }}"
            scale_adjustment: "{{ event.scale.adjustment }}"
            scale_adjustment_type: "{{ event.scale.adjustment_type }}"
            scale_cooldown: "{{ event.scale.cooldown }}"
            scale_request_id: "{{ event.scale.request_id }}"
