---
minor_changes:
  - >-
    scaling_group - while Designate is down, a group with ``dns`` is still healed, and listed by the inventory. A task
    that needs a record to change is refused.
breaking_changes:
  - >-
    scaling_group - where Neutron publishes names itself, a new member's floating IP now gets one in the zone of its
    network's ``dns_domain``. To have none, clear that with ``openstack network set --dns-domain '' NETWORK``.
  - >-
    scaling_group - ``dns`` is refused for a group that has no records yet, if its zone is the ``dns_domain`` of another
    project's network, where Neutron may make the same records. Leave ``dns`` out, or give it another zone.
bugfixes:
  - scaling_group - a surge no longer loses the name under which Neutron publishes a member's fixed address.
  - >-
    scaling_group - a ``dns.ttl`` below Designate's ``min_ttl``, and ``dns`` in a zone where Neutron makes the members'
    records, are refused before a server boots or goes.
  - >-
    scaling_group - marking a floating IP no longer undoes a move that was made during the run. Updates of a DNS record,
    a pool member, a port's security and a server's mark also keep what they do not mean to change.
