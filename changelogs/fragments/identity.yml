---
minor_changes:
  - >-
    launch_config - ``substitute`` gives each member its own userdata and metadata.
  - >-
    launch_config - a NIC takes ``subnet``, ``allowed_address_pairs``, ``vnic_type`` and ``port_security``.
  - >-
    scaling_group - ``fixed_ips`` gives each slot a chosen address.
  - >-
    scaling_group - ``power`` stops and starts a group's servers, also through the role and playbook ``power``.
  - >-
    scaling_group_member - ``standby`` takes a member out of service, also through the role and playbook
    ``standby``.
bugfixes:
  - >-
    scaling_group - a surge carries over the address pairs and the vNIC type that were set by hand on a member's
    port, and is refused for a port that was given a second address in a subnet. They were lost without a word.
