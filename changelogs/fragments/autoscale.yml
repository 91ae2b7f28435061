---
minor_changes:
  - >-
    scaling_group - ``autoscale`` stores targets for the load, and schedules. The new module
    ``scaling_group_autoscale``, and the role and playbook ``autoscale``, evaluate them once, with values from
    Prometheus or from the task.
