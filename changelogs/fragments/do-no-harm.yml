---
minor_changes:
  - All modules - a failure has a ``code``, and modules that change something return ``summary``.
  - scaling modules - print progress, and ``--diff`` shows only what differs, by name.
  - scaling modules - members have ``image``, ``image_name``, ``flavor``, ``created`` and ``drift``. Drift warns, and so
    does a setting that has no effect.
  - scaling modules - add ``lifecycle.required`` and ``skip_hooks``. A group remembers that it has had hooks.
  - scaling_group_info - groups have ``owed``, and history entries ``user``, ``members`` and ``count``.
  - scaling_group - a data volume is extended in use when its ``size`` grows. ``remote_group`` may name a scaling group.
  - launch_config, scaling_group - accept ``user_data``, find hidden, shared and community images by name, and follow
    the ``networks`` of clouds.yaml.
  - A group's record is of format 2 while members run an earlier recipe, and in other cases that docs/state.md lists.
    Release 0.1.0 refuses such a record.
bugfixes:
  - scaling modules - a running server is deleted only once all that its successor needs has been checked. If the cloud
    refuses the successor all the same, the member is put back on its former recipe.
  - scaling modules - a copy of a member's server, port, address or volume is left alone, and one whose mark was edited
    stays the slot's.
  - scaling modules - what was reported as retained goes only by ``purge``, and a volume that was attached by hand is
    not deleted with the member.
  - scaling modules - scale-in takes stopped and shelved members before those that serve.
  - scaling modules - members boot in turn under a soft policy, so that it is met where there is room.
  - scaling modules - a volume with a snapshot, or a failed move's note, no longer blocks later runs, and a deletion
    that does not end is asked for again.
  - scaling_group - a change to a data volume's ``size``, ``retain`` or ``volume_type`` no longer replaces servers.
  - scaling_group - a group keeps its recipe when that version's record is deleted, and a pin no longer warns.
  - scaling_group - a protocol's number and name are the same rule, ``default`` leaves members with
    ``security_groups`` empty once there are rules, and ``rollout`` is judged together with the stored terms.
  - launch_config, scaling_group - ``userdata`` that is a dict reaches the guest as JSON, from the recipe's next change.
    ``flavor_ram`` takes a flavor that the project can boot.
  - scaling_group - ``terminate_volume`` set to false saves the boot volumes of running members too, and a surge that
    was killed hands the address back if its new server has fallen sick since.
  - All modules - a boolean in place of a number, such as ``max_size`` set to ``no``, is refused rather than read as 0.
  - launch_config, launch_config_info - one group's corrupt record no longer fails them.
  - scaling_group_member - a task that lifts protection can be repeated after the member has gone because of it.
