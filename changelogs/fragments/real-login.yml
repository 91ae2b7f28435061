---
breaking_changes:
  - A member's roles wait for cloud-init, and a new server on which it fails gets no roles and fails the run. Mend the
    userdata, or set ``scaled_service_cloud_init_timeout`` to 0, as for a ``runcmd`` that never ends.
  - Parameters in ``prometheus.url``, such as ``?tenant=a``, are sent with each query. Remove any that are not meant.
  - With a login that cannot be renewed, such as a token, no member is replaced or resized and no server is migrated
    cold or shelved in its last 20 to 45 minutes. Use a fresh login, or lower ``timeout``.
minor_changes:
  - scaling_group_autoscale - ``prometheus.headers`` sends more HTTP headers, such as Mimir's ``X-Scope-OrgID``.
bugfixes:
  - scaling_group_autoscale - an answer that is marked as partial, as by ``isPartial``, no longer shrinks a group.
  - A login that has expired is named as the cause, with the code ``unauthorized``, and is not tried again.
