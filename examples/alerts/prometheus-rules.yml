---
# Each expression gives one series for the whole group. One for each member would make as many requests to scale.
groups:
  - name: web-scaling
    rules:
      - alert: WebBusy
        expr: avg(1 - rate(node_cpu_seconds_total{job="web", mode="idle"}[5m])) > 0.7
        for: 5m
        labels: {flotilla_group: web, flotilla_adjustment: "+2"}
      - alert: WebIdle
        expr: avg(1 - rate(node_cpu_seconds_total{job="web", mode="idle"}[5m])) < 0.2
        for: 30m
        labels: {flotilla_group: web, flotilla_adjustment: "-1", flotilla_cooldown: "60"}
