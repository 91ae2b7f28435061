---
minor_changes:
  - >-
    scaled_service - a rule's ``remote_group`` may name any tier of ``scaled_services``, also one that is deployed
    later, and two tiers may name each other.
  - >-
    scaled_service - check mode shows the launch configuration's name and next version in the group's plan, and a
    teardown's plan lists the deletion of the launch configuration.
  - launch_config, scaling_group - ``security_groups`` may name a scaling group that has ``security_group_rules``.
