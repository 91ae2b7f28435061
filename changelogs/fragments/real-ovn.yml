---
bugfixes:
  - scaling_group - a ``health_check`` without a ``type`` no longer lets a new server into a pool that is in use
    before the server answers.
  - scaling_group - with the provider OVN and a monitor, a change of ``port`` or ``pool`` no longer leaves members
    ONLINE and without traffic. They leave and join anew, within the budget.
  - scaling_group - with OVN, a server joins enabled, and is put back as a new entry. Up to the provider's 9.0.0, an
    entry that was enabled later stayed OFFLINE.
  - scaling_group - with OVN, servers join one by one, so that those with distributed floating IPs answer through the
    load balancer's floating IP.
breaking_changes:
  - "scaling_group - OVN's monitor passes security groups by, so it no longer counts as the check for a version that
    drops one. Add ``health_check: {type: tcp, port: PORT}``, or ``health_check: {type: status}`` to go without."
  - "scaling_group - a member behind OVN with a monitor is down while it changes its port or pool on that load
    balancer. For a group of 1, or one that only surges, add ``rolling_update: {max_unavailable: 1}``."
