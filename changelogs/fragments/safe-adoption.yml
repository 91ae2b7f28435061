---
breaking_changes:
  - scaling_group_adopt - a recipe that is only worked out from the servers boots nothing. Give ``launch_spec`` or
    ``launch_config``, to this task or to ``scaling_group``. The one that ``scaling_group_info`` shows will do.
  - scaling_group_adopt - a group that 0.2.0 adopted without a recipe still boots from its guess, which may lack the
    userdata, since the record cannot tell. Give it a ``launch_spec`` or ``launch_config`` before it grows or heals.
  - scaling_group - a member that 0.2.0 adopted with another recipe than its group's is not put back from that guess if
    its successor fails. Try the group's recipe on a new member first, or roll with ``max_surge``.
  - scaling_group - an adopted server's root disk is saved as an image before the server is deleted, and a server that
    Nova cannot take a snapshot of stays. Leave room in Glance's quota, or delete such a server yourself.
  - scaling_group - a recipe that lacks one of an adopted server's data volumes does not replace that server. Add the
    volume to ``data_volumes`` under the name that the task gives, or detach it.
  - "scaling_group - ``state: absent`` deletes no server of a group whose record is gone. Rebuild the record with a task
    that gives the recipe, and lift the members' protection."
  - scaling_group_adopt - a Heat group that holds several groups of servers is not adopted as one unasked. Name each, or
    the outer one, in ``stack_resource``.
minor_changes:
  - scaling_group - a task with a recipe rebuilds a record that somebody has deleted, with every member protected. The
    addresses, pools, DNS names, rules and placement stay as they are. If the resources do not show
    ``load_balancers``, ``dns`` or ``floating_ip``, as in a stopped group, the task is refused until it gives them.
  - scaling_group_info - returns ``orphans``. It, the status playbook and the inventory warn of a group whose record is
    gone.
  - scaling_group - the ``launch_spec`` of a result can be given back, and keeps the userdata. It shows ``volume_type``.
  - scaling_group - a DNS record or a PTR is handed to a group by the description ``flotilla:GROUP``.
  - scaling_group_adopt - ``stack_resource`` takes a group that is nested in another, by its name or its path.
bugfixes:
  - scaling_group_adopt - an update that Heat refuses or fails is tried again, alone.
  - scaling_group_adopt - a port that has no security group is not reported as drift.
  - scaling_group - a pool member with a server's address on another subnet is not taken over.
