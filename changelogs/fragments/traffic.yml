---
minor_changes:
  - scaling_group - ``load_balancers`` joins members to Octavia pools once they are configured and healthy, and drains
    them before they go.
  - scaling_group - the health checks ``https`` and ``load_balancer``.
  - scaling_group - ``rollback`` returns a failed rollout to the stable version.
  - scaling_group - ``fallback`` tries other zones and flavors where a boot finds no host.
bugfixes:
  - scaling_group - a held canary survives scaling and healing. New members got the new version, and scale-in took the
    stable ones first. Naming the stable version now replaces the canary too.
