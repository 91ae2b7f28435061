---
breaking_changes:
  - A member's roles wait for cloud-init, and a new server on which it fails gets no roles and fails the run. Mend the
    userdata, or set ``scaled_service_cloud_init_timeout`` to 0, as for a ``runcmd`` that never ends.
  - Parameters in ``prometheus.url``, such as ``?tenant=a``, are sent with each query. Remove any that are not meant.
minor_changes:
  - scaling_group_autoscale - ``prometheus.headers`` sends more HTTP headers, such as Mimir's ``X-Scope-OrgID``.
bugfixes:
  - scaling_group_autoscale - an answer that is marked as partial, as by ``isPartial``, no longer shrinks a group.
