---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: The first release, with scaling groups, shared launch configurations
        and policy-aware moves.
    release_date: '2026-12-25'
  0.2.0:
    changes:
      bugfixes:
        - A boot that finds no host is no longer reported without its reason when
          Nova is slow to record that.
        - A boot volume that is saved by a later ``terminate_volume=false`` now also
          outlives a server that is deleted by hand.
        - On a cloud with soft delete, a member that was deleted by hand keeps the volumes
          that were attached to it, and a protected one stays restorable.
        - A full image quota, a missing access rule, a cell that is down, and a surge
          on a cloud that wants unique server names each get a message that names
          the cause.
        - A play after a scaling role no longer reaches a removed member's address,
          or a replaced one by its old host key.
        - All modules - a boolean in place of a number, such as ``max_size`` set to
          ``no``, is refused rather than read as 0.
        - Every task of a role uses a ``cloud`` that is given in ``module_defaults``
          for ``group/flotilla.openstack.openstack``.
        - Groups work on routed networks, where a port gets its address only at the
          boot.
        - Moves - a live migration that fails on one destination tries another.
        - Moves - a manager on a cloud before Nova 32 is told that migrating needs
          the admin role.
        - Moves - a module whose ``ansible-playbook`` was killed begins no further
          move.
        - Moves - a run looks again after marking a server, and steps back if another
          has marked or moved it meanwhile.
        - Moves - a server that shows its old host after a completed migration is
          not moved again.
        - Moves - no group is shelved for a host that lacks its trait or device, or
          that a hidden zone pin may rule out.
        - Moves - one that outlasts ``timeout`` keeps its slot, is reported as ``in_progress``
          and not as ``failed``, and is taken up by the next run. Time in a host's
          queue no longer counts.
        - Moves - two runs of one task no longer both shelve or unshelve a server.
        - On a cloud without routers or security groups every task failed. Now only
          the options that need them are refused.
        - Shelving a suspended or paused server now says that its memory is lost,
          in the refusal and in a warning.
        - The handlers that a hook notifies run before the hook counts as finished.
          They were skipped.
        - The role ``heal`` fails if a move fails. It forgives only credentials that
          may not migrate.
        - When one member's hook fails, the rest of its batch is still configured.
        - Where replies have no ``Date`` header, a controller whose clock is fast
          no longer takes over a live lease.
        - With several schedulers, a boot under a hard policy that loses a race no
          longer fails as if no host had room.
        - With unified limits, a limit that is not registered is no longer taken for
          a quota of 0.
        - host_maintenance - a host that the role found disabled for something else
          was enabled afterwards, and its reason erased. It now stays disabled, and
          the run says so.
        - launch_config, launch_config_info - one group's corrupt record no longer
          fails them.
        - launch_config, scaling_group - ``userdata`` that is a dict reaches the guest
          as JSON, from the recipe's next change. ``flavor_ram`` takes a flavor that
          the project can boot.
        - scaling modules - a copy of a member's server, port, address or volume is
          left alone, and one whose mark was edited stays the slot's.
        - scaling modules - a running server is deleted only once all that its successor
          needs has been checked. If the cloud refuses the successor all the same,
          the member is put back on its former recipe.
        - scaling modules - a volume with a snapshot, or a failed move's note, no
          longer blocks later runs, and a deletion that does not end is asked for
          again.
        - scaling modules - members boot in turn under a soft policy, so that it is
          met where there is room.
        - scaling modules - scale-in takes stopped and shelved members before those
          that serve.
        - scaling modules - what was reported as retained goes only by ``purge``,
          and a volume that was attached by hand is not deleted with the member.
        - scaling_group - ``terminate_volume`` set to false saves the boot volumes
          of running members too, and a surge that was killed hands the address back
          if its new server has fallen sick since.
        - scaling_group - a change to a data volume's ``size``, ``retain`` or ``volume_type``
          no longer replaces servers.
        - scaling_group - a group keeps its recipe when that version's record is deleted,
          and a pin no longer warns.
        - scaling_group - a held canary survives scaling and healing. New members
          got the new version, and scale-in took the stable ones first. Naming the
          stable version now replaces the canary too.
        - scaling_group - a protocol's number and name are the same rule, ``default``
          leaves members with ``security_groups`` empty once there are rules, and
          ``rollout`` is judged together with the stored terms.
        - scaling_group - a surge carries over the address pairs and the vNIC type
          that were set by hand on a member's port, and is refused for a port that
          was given a second address in a subnet. They were lost without a word.
        - scaling_group_member - a task that lifts protection can be repeated after
          the member has gone because of it.
      major_changes:
        - The playbooks ``deploy``, ``scale``, ``rollout``, ``heal`` and ``teardown``
          run ``scaled_service_roles`` and ``scaled_service_removal_roles`` on the
          members, as in any play.
      minor_changes:
        - A group's record is of format 2 while members run an earlier recipe, and
          in other cases that docs/state.md lists. Release 0.1.0 refuses such a record.
        - A scaling role ends with a summary. If it fails, its result has ``msg``
          and ``code``.
        - A move task that fails on blocked servers returns ``intact``, which is false
          if a move is still in progress or has left its server in need of attention.
        - A server's owner can set its metadata item ``flotilla:migration`` to ``cold``
          or ``never``.
        - All modules - a failure has a ``code``, and modules that change something
          return ``summary``.
        - All modules - on the controller's own machine they run from the installed
          files, so that Ansible need not pack them for each playbook. With ``async``,
          ``become`` or another connection they are packed as before. Otherwise their
          options pass through a private temporary file, even with pipelining on.
        - An imported playbook of the collection finds the ``roles``, ``group_vars``
          and hook files beside the one that imports it.
        - Members show `server_name` and `adopted`.
        - Moves - ``moves`` and ``blocked`` have ``project_id``. A message gives each
          cause once, with the owner and a lock's reason.
        - Moves - ``on_timeout`` aborts a slow live migration, forces it to complete,
          or migrates the server cold.
        - Moves - plans and check mode take account of traits, devices and nested
          providers in Placement, and of vTPMs.
        - Moves - progress shows a host's queue and the memory that remains, and ``max_parallel``
          is spread over the hosts.
        - The module scaling_group_adopt, and the role and playbook adopt, make a
          group from servers that run or from a Heat stack, and have Heat let go without
          `abandon`.
        - The module, role and playbook ``cloud_check`` tell which features work on
          a cloud with the given credentials, and the remedy for those that do not.
        - The roles know each SSH host key by its server's id. The inventory plugin
          does so with ``trust_new_servers``.
        - The roles take ``scaled_service_require_hooks`` and ``scaled_service_skip_hooks``,
          and hooks get ``scaled_service_members``.
        - The sandbox runs Octavia and Designate with ``--traffic``.
        - The sandbox's guests answer SSH, and the fault ``unreachable`` makes one
          refuse it.
        - host_balance - a new module, role and playbook (``balance``) spread or pack
          the hosts' load without breaking a policy.
        - host_drain - added ``exclude``, ``stop_blocked``, ``on_blocked``, ``max_moves``,
          ``keep_disabled``, ``remember``, and the states ``prepared`` and ``restored``.
        - host_drain - reads only the servers and groups that it touches, and warns
          of a live migration when it enables a host.
        - host_drain, server_migrate - added ``to_hosts``, ``prefer_hosts``, ``same_zone``
          and ``allow_downtime_for``. A move that leaves its zone warns, and has ``crosses_zones``.
        - host_drain, server_migrate - with ``allow_downtime``, evacuate a hard affinity
          group wherever Nova allows it.
        - host_maintenance - prefers finished hosts, and has ``restore``, ``on_blocked``,
          ``skip_if``, ``before_move`` and ``after_move``. Its result has ``done``,
          ``failed`` and ``pending``, and check mode forecasts the whole run through
          the new module ``host_maintenance_info``.
        - launch_config - ``substitute`` gives each member its own userdata and metadata.
        - launch_config - a NIC takes ``subnet``, ``allowed_address_pairs``, ``vnic_type``
          and ``port_security``.
        - launch_config, scaling_group - accept ``user_data``, find hidden, shared
          and community images by name, and follow the ``networks`` of clouds.yaml.
        - rollout role - add ``rollout_method`` and ``rollout_drifted``.
        - scaling modules - add ``lifecycle.required`` and ``skip_hooks``. A group
          remembers that it has had hooks.
        - scaling modules - members have ``image``, ``image_name``, ``flavor``, ``created``
          and ``drift``. Drift warns, and so does a setting that has no effect.
        - scaling modules - print progress, and ``--diff`` shows only what differs,
          by name.
        - scaling_group - ``autoscale`` stores targets for the load, and schedules.
          The new module ``scaling_group_autoscale``, and the role and playbook ``autoscale``,
          evaluate them once, with values from Prometheus or from the task.
        - scaling_group - ``dns`` gives each member a name in a Designate zone, and
          on request a PTR record. Members have a ``dns_name``, and the role ``scaled_service``
          takes ``scaled_service_dns``.
        - scaling_group - ``fallback`` tries other zones and flavors where a boot
          finds no host.
        - scaling_group - ``fixed_ips`` gives each slot a chosen address.
        - scaling_group - ``load_balancers`` joins members to Octavia pools once they
          are configured and healthy, and drains them before they go.
        - 'scaling_group - ``method: auto`` in ``rolling_update`` and ``rollout``
          updates metadata, tags, the description, security groups, address pairs
          and new data volumes live, resizes a member for another flavor, and replaces
          it only for the rest. The result lists such members under ``updated`` and
          ``resized``.'
        - scaling_group - ``power`` stops and starts a group's servers, also through
          the role and playbook ``power``.
        - scaling_group - ``rollback`` returns a failed rollout to the stable version.
        - 'scaling_group - ``rollout: {drifted: true}`` brings members that were changed
          by hand back to their recipe.'
        - scaling_group - a data volume is extended in use when its ``size`` grows.
          ``remote_group`` may name a scaling group.
        - scaling_group - the health checks ``https`` and ``load_balancer``.
        - scaling_group - the summary of a group's deletion names the volumes that
          go with it, also in check mode.
        - scaling_group_info - groups have ``owed``, and history entries ``user``,
          ``members`` and ``count``.
        - scaling_group_member - ``standby`` takes a member out of service, also through
          the role and playbook ``standby``.
        - 'scaling_group_member - `state: adopted` takes in servers that something
          else made, with their ports, floating IP and volumes and with no restart.
          `state: detached` lets a member''s server go on outside the group.'
        - scaling_group_member - when a replacement is refused because it names a
          member, the message gives that server's id.
        - server_group_compliance_info - returns ``unfinished_moves`` and ``scope``.
          The table and the page show members that are in ERROR or on a host that
          is down, and the page each member's status, the cloud and the project.
        - server_migrate - added ``placements``, which sends servers to hosts of their
          own as one plan.
        - server_migrate, server_resize, host_drain, server_group_compliance - return
          ``summary``, and a ``code`` on failure, which is ``forbidden`` only if the
          credentials' role is all that stands in the way.
        - status - a new playbook and role that show every scaling group with its
          members, owed work and history, as tables and as a page. The filters ``status_table``
          and ``status_html`` do the same for a result of ``scaling_group_info``.
      release_summary: Groups run your own roles on their members, serve through a
        load balancer, follow the load, take over servers that already run, and change
        members without rebuilding them. No running server is deleted before all that
        its successor needs has been checked. Host maintenance can be left running,
        and ``cloud_check`` tells what works on your cloud. Playbooks and records
        of 0.1.0 keep working. Upgrade every controller of a project together, since
        0.1.0 refuses a group whose record needs format 2.
    fragments:
      - adoption.yml
      - autoscale.yml
      - clouds.yml
      - deleted-volumes.yml
      - dns.yml
      - do-no-harm.yml
      - fleet.yml
      - identity.yml
      - moves-migrations.yml
      - moves-summary.yml
      - roles-on-members.yml
      - speed.yml
      - status.yml
      - summary.yml
      - traffic.yml
      - updates.yml
    modules:
      - description: Tell what works on this cloud, with these credentials
        name: cloud_check
        namespace: ''
      - description: Spread the load over compute hosts or pack it onto few, never
          against a policy
        name: host_balance
        namespace: ''
      - description: Forecast a rolling maintenance of compute hosts
        name: host_maintenance_info
        namespace: ''
      - description: Make a scaling group from servers that run, or from a Heat stack
        name: scaling_group_adopt
        namespace: ''
      - description: Size a scaling group for its load and its schedules, once
        name: scaling_group_autoscale
        namespace: ''
    plugins:
      filter:
        - description: Draw hosts' loads before and after a balance as a web page
          name: balance_html
          namespace: null
        - description: Lay out hosts' loads before and after a balance as a text table
          name: balance_table
          namespace: null
        - description: Draw scaling groups as a web page
          name: status_html
          namespace: null
        - description: Lay out scaling groups as text tables
          name: status_table
          namespace: null
      lookup:
        - description: Keep track of a run, for the collection's scaling roles
          name: lifecycle
          namespace: null
    release_date: '2026-12-31'
