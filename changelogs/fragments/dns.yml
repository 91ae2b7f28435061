---
minor_changes:
  - scaling_group - ``dns`` gives each member a name in a Designate zone, and on request a PTR record. Members have a
    ``dns_name``, and the role ``scaled_service`` takes ``scaled_service_dns``.
  - The sandbox runs Octavia and Designate with ``--traffic``.
