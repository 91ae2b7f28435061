---
# Prometheus finds the members by itself. Each series gets its group's name as `job`, and the member's as `instance`.
global:
  scrape_interval: 15s
scrape_configs:
  - job_name: flotilla
    openstack_sd_configs:
      - role: instance
        identity_endpoint: https://keystone.example.com/v3
        region: RegionOne
        # An application credential of the project, with the role `reader`.
        application_credential_id: CHANGE-ME
        application_credential_secret: CHANGE-ME
        port: 9100  # on the member's fixed address
        refresh_interval: 30s
    relabel_configs:
      - source_labels: [__meta_openstack_instance_status]
        regex: ACTIVE|MIGRATING
        action: keep
      # Prometheus calls a server's metadata its tags. The item `flotilla` names the group.
      - source_labels: [__meta_openstack_tag_flotilla]
        regex: flotilla/\d+ group=(\S+) .*
        action: keep
      - source_labels: [__meta_openstack_tag_flotilla]
        regex: flotilla/\d+ group=(\S+) .*
        target_label: job
      - source_labels: [__meta_openstack_instance_name]
        target_label: instance
