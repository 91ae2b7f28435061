---
breaking_changes:
  - A member's roles wait for cloud-init, and a new server on which it fails gets no roles and fails the run. Mend the
    userdata, or set ``scaled_service_cloud_init_timeout`` to 0, as for a ``runcmd`` that never ends.
