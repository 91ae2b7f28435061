---
# The parts to add to Alertmanager's configuration.
route:
  receiver: operators
  routes:
    - matchers: ['flotilla_group != ""']
      receiver: flotilla
      group_by: [flotilla_group]
      group_wait: 5s
      group_interval: 1m
      # An alert that met a cooldown, or whose run failed, gets its next chance after this long.
      repeat_interval: 5m
receivers:
  - name: operators
  - name: flotilla
    webhook_configs:
      - url: http://127.0.0.1:5050/alerts
        send_resolved: false
        http_config:
          authorization:
            credentials_file: flotilla-token
