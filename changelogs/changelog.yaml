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
        - On a cloud with soft delete, a member that was deleted by hand keeps the
          volumes that were attached to it, and a protected one stays restorable.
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
        - A move task that fails on blocked servers returns ``intact``, which is false
          if a move is still in progress or has left its server in need of attention.
        - A scaling role ends with a summary. If it fails, its result has ``msg``
          and ``code``.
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
  0.3.0:
    changes:
      breaking_changes:
        - 'A group''s only member is replaced by a surge, with a new fixed address,
          or else not at all, and it is not resized. To accept an outage instead,
          run with ``rolling_update: {max_unavailable: 1}``.'
        - A health check or monitor that no member has ever passed takes nothing down.
          After upgrading, run ``scaling_group_heal`` once while the members are well,
          so that the record notes the check. That run may write the record although
          it reports no change.
        - A host that is forced down is not evacuated while its compute service still
          reports, since its guests would run twice. Power it off first. An evacuation
          waits until the service has been silent for 30 s.
        - A login whose ``project_name`` and ``project_id`` are of different projects
          is refused. It used to work in the project of the id, even one left in ``OS_PROJECT_ID``.
          Remove or correct the one that is wrong.
        - A member in ERROR whose guest runs and passes a health check other than
          ``status`` is healthy, and is not healed. To replace it all the same, use
          ``scaling_group_member`` with ``state=replaced``.
        - A member is not replaced while it has a volume or a floating IP, attached
          by hand, that its successor would lack. Detach that first. Healing goes
          on without it if it has ``with_volumes``.
        - A member that may still be answering is healed or replaced only within ``max_unavailable``,
          as when its roles have not reported back. Run with the roles or with ``skip_hooks``,
          or raise ``max_unavailable``.
        - A member to which somebody else's pool entry leads is not removed or replaced
          by surge. Delete the entry, or list its pool in ``load_balancers`` and tag
          it ``flotilla:GROUP``.
        - A member's roles wait for cloud-init, and a new server on which it fails
          gets no roles and fails the run. Mend the userdata, or set ``scaled_service_cloud_init_timeout``
          to 0, as for a ``runcmd`` that never ends.
        - A move, resize or stop is blocked if the server's scaling group has no room
          in its budget, whatever ``allow_downtime`` says. By default that includes
          a group of one, and one with only ``max_surge``. Give the group ``rolling_update.max_unavailable``,
          or stop the server by hand before the move.
        - A new server whose roles failed, and that has never served, is made afresh
          by the next run with roles. To mend it in place, protect the member first.
        - A percentage in ``max_unhealthy`` is of the members in service, without
          those on standby. Give a count to keep the former limit.
        - A playbook of the collection that is run directly now reads ``group_vars``,
          ``host_vars`` and plugins in the working directory, as one that lies there
          would. Run it from your project's folder.
        - A role in a play of several hosts acts once for those that give it the same
          variables. To scale by one for each host, give their number as ``scale_adjustment``.
        - A role is refused if the inventory plugin has read another project or region.
          Set ``scaled_service_cloud`` to the inventory's cloud, or use another inventory.
        - 'A rollout in a group with no health check, pool monitor or roles is refused,
          unless it only updates members live. Add a ``health_check``, or ``health_check:
          {type: status}`` to go by Nova''s status alone.'
        - A rollout stays stopped after the member on which it failed is removed.
          Give the group another version, or try that one again with ``rollout``.
        - A rule whose ``remote_ip_prefix``, ``remote_group``, ``protocol`` or ports
          are empty or null is refused, as is ``security_groups`` with only an empty
          name. Give a value, or leave the option out if that is meant.
        - A run that lacks the group's roles or hook for new members replaces no member
          that serves, also in a group without pools. Run it with them, or add ``skip_hooks``.
        - A slot keeps the order of its data volumes, and gets a new one last, wherever
          the recipe lists it. In userdata, set ``substitute`` and write ``%volume:NAME%``
          in place of a device name.
        - 'A task that asks for a version that was rolled back fails with the code
          ``rolled_back``. Give it another version, or add ``rollout: {}`` to try
          that one again.'
        - A task that is refused for its plan still gives drained healthy members
          their traffic back, and still starts a stopped group if it asks for that.
          To keep a member out of its pools, put it on standby.
        - A task with an ``auth_url`` of its own takes no secret, endpoint or TLS
          setting from a default cloud that has another Keystone. Give the whole login
          in the task.
        - An empty ``floating_ip.addresses`` is refused. List yours, or give ``floating_ip.network``.
        - An omitted ``floating_ip.retain`` keeps its stored value. To turn it off,
          set it to false.
        - Durations such as ``timeout``, ``cooldown`` and ``pause`` may be at most
          366 days. Lower any that is longer.
        - 'Earlier, the default was stored as ``max_unavailable: 1`` in most groups,
          which accepts that outage. Your next task with ``rolling_update`` stores
          it as you wrote it.'
        - Every role and playbook uses ``scaled_service_cloud`` unless its own ``_cloud``
          variable is set. If maintenance, balancing or compliance need another login,
          set ``host_maintenance_cloud`` and the like.
        - Healing, autoscaling and tasks about something else no longer undo changes
          by hand to rules, pool members, floating IPs, ports, DNS records or power.
          To undo one, give that setting, or name the member in ``scaling_group_member``.
        - In a surge's ``plan``, the step ``hand_over_floating_ip`` replaces ``detach_trial_floating_ip``
          and the ``attach_floating_ip`` after it. Change any test of those names.
        - In results, ``rolling_update`` has null for a ``max_unavailable``, ``max_surge``
          or ``rollback`` that was left out. Read them with a ``default`` filter.
        - 'Members move to another ``port`` of ``load_balancers`` only if a monitor
          or the health check watches that port. Add either, or ``health_check: {type:
          status}``.'
        - No server is added without the group's roles or added hook, nor removed
          without its removal hook, even with ``require_hooks`` off. Give every run
          the hooks, healing and autoscaling included, or set ``skip_hooks``.
        - No server is shelved while its project is over a quota of Nova's, since
          some clouds then refuse to unshelve it. Raise that quota for the move.
        - On a cloud with soft delete, a member that was deleted by hand stays restorable.
          To have it made again at once, name it in ``scaling_group_member``.
        - 'Only a ``scaling_group`` task with ``launch_config``, ``launch_config_version``,
          ``launch_spec``, ``rolling_update`` or ``rollout`` takes a version or promotes
          a canary, and one that only scales does not roll. Add ``rollout: {}``.'
        - Parameters in ``prometheus.url``, such as ``?tenant=a``, are sent with each
          query. Remove any that are not meant.
        - Records are written in format 3, which 0.1.0 and 0.2.0 refuse. Upgrade every
          controller and execution environment of a project together, those that only
          read the inventory too. A group is converted by the first run that writes
          to it, and there is no way back. No member becomes outdated. See docs/upgrading.md.
        - Scale-in leaves a group larger, and warns, if too few members would go on
          serving. Where a playbook relies on the size, compare the result's members
          with it, or name those that are to go with ``state=absent``.
        - Shelving a stopped server, as for a stopped hard affinity group, needs ``allow_downtime``,
          because unshelving boots it. Add that, or name the servers in ``allow_downtime_for``.
        - So is ``state=replaced`` for more members than ``max_unavailable`` in such
          a group and, if it is behind a pool, taking a version that needs new servers.
          The same line mends it.
        - The AWX example's ``configure.yml`` expects the playbooks in the project's
          root. For an earlier project, or this repository, add ``-e awx_playbook_folder=playbooks``,
          and name the inventory's file in ``awx_inventory_file``.
        - The AWX example's deploy survey requires the key pair, since an empty answer
          replaced the members with ones that nobody could log in to. Give ``scaled_service_key_name``
          at each launch.
        - The AWX template "Deploy a service" and its workflow no longer ask for an
          image or a flavor. Describe the service in the project, or launch "Deploy
          without a description".
        - The autoscaler and relative adjustments leave a group's last member. To
          let it go, run ``scaling_group`` once with ``min_size`` set to 0, even if
          an earlier release was given that.
        - 'The default ``method`` is ``auto``, also in stored groups, so members are
          updated or resized where that will do. For a new server at each change,
          give ``rolling_update`` or ``rollout`` the line ``method: replace``.'
        - The monitors of a group's pools count whatever the type of its ``health_check``,
          so healing replaces a member that only a monitor fails. Before upgrading,
          mend any monitor that reports ERROR for members that are well.
        - The scaling roles and ``status`` refuse a variable that looks like a misspelling
          of one of theirs that is not set, such as ``rollout_member``. If it is a
          variable of your own, rename it.
        - What a task removes is kept if the stored settings or the task's own retain
          it. To have it deleted, turn ``retain`` off in an earlier task.
        - While a rollout is unfinished, a healed or refilled member keeps the version
          that it ran. Finish the rollout to give it the new one.
        - With ``dns``, removing a member takes ``dns.ttl`` longer, as does a surge
          without floating IPs. Lower a long TTL.
        - With ``method=auto``, a change of security groups or address pairs goes
          ``max_unavailable`` at a time, and replaces the members by surge if that
          is 0. Set ``max_unavailable`` to 1 or more to keep the servers.
        - With a login that cannot be renewed, such as a token, no member is replaced
          or resized and no server is migrated cold or shelved in its last 20 to 45
          minutes. Use a fresh login, or lower ``timeout``.
        - 'With no health check or roles, a new server joins a pool that is in use
          once its port answers, or after 120 s. To have it join as soon as it is
          ACTIVE, add ``health_check: {type: status}``.'
        - '``allow_downtime`` no longer lets a paused or suspended server lose its
          memory. Add ``allow_data_loss``, or name the server in ``allow_downtime_for``.'
        - '``deploy`` refuses a variable that looks like one of its settings and has
          no effect, such as ``scaled_service_role`` or ``-e rollout_canary=1``. Correct
          or rename it, as the message says.'
        - '``rollback`` is on, also in stored groups, unless there are data volumes
          or the way back would cost resized members their disks. To inspect a member
          that has failed, add ``rollback: false``.'
        - '``scaling_group_autoscale`` runs the group''s health check. Let the machine
          that evaluates reach the members, or each evaluation waits for its probes
          to fail.'
        - '``scaling_group_member`` with ``state=replaced`` goes within the group''s
          ``max_unavailable``, by surge if that is 0, and is refused if too few others
          serve. To replace all at once, store a ``max_unavailable`` of ``100%``.'
        - '``server_resize`` restarts one server at a time, and no longer 4. For the
          old pace, set ``max_parallel: 4``.'
        - deploy - a changed role is now a new version, which a group with ``rolling_update``
          rolls out. For a group of one, add ``max_unavailable`` or ``max_surge``
          to that.
        - deploy - a member that serves is drained before its first roles run, within
          the budget. To give roles to a group of one, set ``max_unavailable`` to
          1 in its ``rolling_update``.
        - host_drain - ``keep_disabled`` is now true by default. A host that was disabled
          for something else keeps its reason in a drain, and stays disabled with
          a warning after ``state=enabled``. Give the drain and the enabling the same
          ``reason``. To enable a host whatever it was disabled for, as before, set
          ``keep_disabled=false``.
        - launch_config, scaling_group - the key for ``userdata`` is the data of a
          private image, which takes 1 of the image quota. Where uploads or downloads
          are forbidden, set ``FLOTILLA_KEY`` to the output of ``openssl rand -base64
          32`` for every run. Access rules need PUT on ``/v2/images**``.
        - launch_config, scaling_group and their info modules - ``userdata_sha256``
          is a keyed hash. To learn whether userdata differs from the stored one,
          run the task in check mode.
        - members inventory - ``GROUP_version_N``, like messages and ``stable_version``,
          goes by the group's ``version``. For the launch configuration's number,
          use ``keyed_groups`` on ``flotilla_member.launch_config_version``.
        - scaling modules - a server with a disk that outlives it is deleted only
          once it has stopped. If it does not, as on a host that is down, the task
          fails with ``not_stopped``. Have the host powered off, and give the server's
          id in ``fenced`` (``scaled_service_fenced`` for the roles). Unrescue a rescued
          one first.
        - 'scaling_group - OVN''s monitor passes security groups by, so it no longer
          counts as the check for a version that drops one. Add ``health_check: {type:
          tcp, port: PORT}``, or ``health_check: {type: status}`` to go without.'
        - scaling_group - ``autoscale`` targets need ``max_size``. A stored group
          without one follows only its schedules, and its other evaluations fail.
          Give it a ``max_size``.
        - scaling_group - ``desired_capacity`` is refused beside ``autoscale``, and
          beside a recipe if it would shrink an autoscaled group. Write ``initial_capacity``
          instead.
        - scaling_group - ``dns`` is refused for a group that has no records yet,
          if its zone is the ``dns_domain`` of another project's network, where Neutron
          may make the same records. Leave ``dns`` out, or give it another zone.
        - 'scaling_group - ``state: absent`` deletes no server of a group whose record
          is gone. Rebuild the record with a task that gives the recipe, and lift
          the members'' protection.'
        - scaling_group - a ``health_check`` with a ``path`` and no ``type`` is now
          HTTP, where it probed nothing. An option that the type has no use for, such
          as ``path`` with ``tcp``, is refused. Change the ``type``, or drop that
          option.
        - 'scaling_group - a member behind OVN with a monitor is down while it changes
          its port or pool on that load balancer. For a group of 1, or one that only
          surges, add ``rolling_update: {max_unavailable: 1}``.'
        - scaling_group - a member that 0.2.0 adopted with another recipe than its
          group's is not put back from that guess if its successor fails. Try the
          group's recipe on a new member first, or roll with ``max_surge``.
        - scaling_group - a recipe that lacks one of an adopted server's data volumes
          does not replace that server. Add the volume to ``data_volumes`` under the
          name that the task gives, or detach it.
        - scaling_group - a schedule's time that YAML reads as a number above 24,
          such as a bare ``20:00`` or ``0700``, is refused, because it could be several
          times. Write it with a colon and in quotes, as ``"20:00"``.
        - scaling_group - an adopted server's root disk is saved as an image before
          the server is deleted, and a server that Nova cannot take a snapshot of
          stays. Leave room in Glance's quota, or delete such a server yourself.
        - scaling_group - where Neutron publishes names itself, a new member's floating
          IP now gets one in the zone of its network's ``dns_domain``. To have none,
          clear that with ``openstack network set --dns-domain '' NETWORK``.
        - scaling_group_adopt - a Heat group that holds several groups of servers
          is not adopted as one unasked. Name each, or the outer one, in ``stack_resource``.
        - scaling_group_adopt - a group that 0.2.0 adopted without a recipe still
          boots from its guess, which may lack the userdata, since the record cannot
          tell. Give it a ``launch_spec`` or ``launch_config`` before it grows or
          heals.
        - scaling_group_adopt - a recipe that is only worked out from the servers
          boots nothing. Give ``launch_spec`` or ``launch_config``, to this task or
          to ``scaling_group``. The one that ``scaling_group_info`` shows will do.
        - scaling_group_info - ``owed`` no longer lists a version that was rolled
          back or undone. Read ``rolled_back``.
        - status role - a ``status_group`` that names no group fails the play. To
          ask whether a group exists, use ``scaling_group_info``.
        - status role, status_table and status_html filters - the lines and columns
          have changed, and the summary is the first line. In place of reading the
          text, use ``status_fail_on`` or ``status_result``. The filters need a result
          of this release's ``scaling_group_info``.
      bugfixes:
        - A DNS zone that was deleted only causes a warning.
        - A service that fails to give its API version is asked 5 times, as for any
          other request. It used to be 3.
        - A boot that fails on each host of a cloud with fewer than 3 gives the code
          ``boot_failed`` and tries no fallback. It used to give ``no_host``.
        - A change of ``terminate_volume`` outdates no member.
        - A credential with the documented access rules works where Cinder's address
          has no project id.
        - A deploy or rollout waits while another playbook on the same machine runs
          roles on a member of the group, and healing and scaling leave that member
          to it. Each could give the member traffic while the other's roles still
          restarted its service.
        - A handler that a failed or killed run had notified never ran. The next run
          of the roles now runs it.
        - A large group's record no longer drops the ids of its resources. It is packed,
          and holds 1,000 members with their volumes, pools and DNS names. A run that
          would outgrow it is refused before its first write.
        - A login that has expired is named as the cause, with the code ``unauthorized``,
          and is not tried again.
        - A member that ``stop_blocked`` has stopped is not healed, even with ``stopped_is_unhealthy``.
        - A member that was stopped by hand is disabled in pools without a monitor,
          and reported.
        - A member that was unhealthy before a live update or a resize no longer causes
          a rollback.
        - A member whose removal hook was started counts as down until it is configured
          again. Runs that do not roll leave it alone for 10 minutes.
        - A member with a volume in error is not resized. Nova would stop it, and
          then fail.
        - A migration that was forced to complete, or is in post-copy, is followed
          for as long as it advances.
        - A monitor's ONLINE counts only once the pool entry is old enough to have
          failed, whichever run made it. A rerun of an interrupted rollout no longer
          deletes the good server for a bad one. Entries that the group enables get
          the tag ``flotilla_enabled=TIME``.
        - A move that follows a killed run's aborted live migration no longer fails
          on the ERROR that the abort leaves.
        - A new member whose roles failed counts as down, so replacing it needs no
          room in the budget.
        - A recipe's metadata may hold ``flotilla:migration``, so that it outlives
          a replacement. Adoption carries it over.
        - A rollout to a flavor with a smaller ephemeral disk replaces the members.
          It used to drain one, and then fail as its host refused the resize. ``server_resize``
          foresees that for a flavor with no ephemeral disk.
        - A run that is killed while it has enabled a disabled host for a moment,
          to bring shelved servers back, no longer loses the host's reason. An admin's
          next task that moves servers disables the host again with it.
        - A scale-in that leaves only the canary no longer promotes it.
        - A server with a retained volume that finished its boot just before a scale-in
          is shut down before it is deleted.
        - A server with a volume in an error state is no longer stopped for a cold
          migration, a resize or a shelving that Nova cannot finish.
        - A shelving that outlasts ``timeout`` is seen through, and none is begun
          if a quota could refuse the unshelve. Both used to leave servers shelved.
        - A standby or a removal by name of the last member that serves waits for
          those that the run is bringing back.
        - A start with a smaller size removes nobody until enough of the members that
          stay serve.
        - An abort of a canary that is stopped, protected or on standby goes on once
          that ends.
        - An attached volume in ``error_extending`` no longer blocks healing and rollouts,
          nor does a boot volume that Cinder failed to delete.
        - An image that is larger than ``volume_size`` is refused before a member
          is deleted for it.
        - An image's name that a deactivated image also has means the active one.
          Ids are taken in capitals too.
        - Autoscaling takes unhealthy members for no capacity, and does not shrink
          a group on its load while it has any.
        - Check mode lists the replacement of a member whose live update was cut short
          and is taken back.
        - Check mode lists the replacements that follow a refill or a half-done resize.
        - Check mode of ``host_maintenance`` shows the plan for the state ``drained``
          too.
        - Every role's result has ``msg`` and ``code`` after any failure, such as
          a wrong image or a wrong variable. A module that dies has the code ``defect``.
        - Every run gives a healthy member that an earlier one left drained its traffic
          back.
        - From Nova 32.2, a live migration that is aborted or rolled back leaves its
          server in ERROR with the guest running. An admin's task now resets that
          and goes on, so ``on_timeout`` ``abort`` and ``cold`` work. So does the
          next run, if none was watching. Other roles are told what to ask an admin
          for.
        - Healing no longer deletes a member whose guest runs on after a live migration
          left it in ERROR.
        - If the old server of a half-done surge fails, any run hands over to the
          healthy new one.
        - In the members' roles and in an import's variables, ``playbook_dir``, ``files/``,
          ``templates/`` and lookups were the collection's. They are now yours.
        - Of two runs that find a killed run's shelved servers, only one takes them
          over.
        - On a change of pools, members join the new one before they are drained from
          the old.
        - Removing a member of a stopped group lowers the stored size by one, and
          removing an adopted server by its name can be run twice.
        - Scale-in takes members that do not serve before those that do, and takes
          back a stored choice if too few of the others can still serve.
        - The API versions in clouds.yaml, such as ``block_storage_api_version`` 2
          in a vendor's profile, are ignored.
        - The AWX workflow "Roll out with approval" no longer rolls out a version
          that was published after its plan. The role ``rollout`` has ``rollout_expected_version``
          for that.
        - The cluster example finds its volume by id. With a swap or an ephemeral
          disk it took another disk for it.
        - The group's security group is retained while a rule of another names it.
          Neutron would delete that rule with it.
        - The manual advised ``or vector(0)`` in a query, which makes a dead exporter
          look like no load. Such a query now gets a warning that names a safe form.
        - The mark that a move has left on an ACTIVE server no longer holds back rollouts
          and healing.
        - The message of a live migration's timeout no longer suggests that a busy
          guest's migration is about to end.
        - The new server of a surge that is given up serves until the old one does
          again, or else takes over.
        - With several imports of ``deploy``, the published result was only the last
          one's.
        - '``boot_from_volume`` works with the snapshot of a server that booted from
          a volume.'
        - '``scaled_service_member`` and ``scaled_service_members`` are defined in
          later plays and by the inventory plugin.'
        - host_drain - a host also stays disabled if someone rewords its reason after
          the drain, or gives it another while its servers move or its heartbeat is
          awaited.
        - scaling modules - a rollout, healing, a scale-in or a teardown cut the power
          of a server whose volume was kept, and lost its last writes. It is now shut
          down first, as is an adopted server before its root disk is saved.
        - scaling modules - the volume of a server whose host was down for Nova passed
          to its successor while the old guest could still write to it.
        - scaling roles - a refusal no longer says that nothing was changed after
          an earlier batch or tier has changed.
        - scaling roles - a run that fails lists the changes that came before the
          failure.
        - scaling roles - a surge that is given up no longer runs the roles on the
          old server while its pool uses it.
        - scaling_group - ``dns`` works in a zone whose name has capitals.
        - scaling_group - a ``dns.ttl`` below Designate's ``min_ttl``, and ``dns``
          in a zone where Neutron makes the members' records, are refused before a
          server boots or goes.
        - scaling_group - a ``health_check`` without a ``type`` no longer lets a new
          server into a pool that is in use before the server answers.
        - scaling_group - a ``time_zone`` such as ``GMT+2`` or ``CEST`` no longer
          gets advice that is hours off.
        - scaling_group - a failed resize names the removal hook, if the group has
          nothing that undoes it.
        - scaling_group - a member that was unhealthy before its resize no longer
          counts against the version.
        - scaling_group - a pool member with a server's address on another subnet
          is not taken over.
        - scaling_group - a surge no longer loses the name under which Neutron publishes
          a member's fixed address.
        - scaling_group - a task that grew a group with a pool, and had a ``canary``
          that took in the new members, was refused because they had no address yet.
        - scaling_group - marking a floating IP no longer undoes a move that was made
          during the run. Updates of a DNS record, a pool member, a port's security
          and a server's mark also keep what they do not mean to change.
        - scaling_group - with OVN, a server joins enabled, and is put back as a new
          entry. Up to the provider's 9.0.0, an entry that was enabled later stayed
          OFFLINE.
        - scaling_group - with OVN, servers join one by one, so that those with distributed
          floating IPs answer through the load balancer's floating IP.
        - scaling_group - with the provider OVN and a monitor, a change of ``port``
          or ``pool`` no longer leaves members ONLINE and without traffic. They leave
          and join anew, within the budget.
        - scaling_group, scaling_group_heal, scaling_group_member - a member whose
          data volume was swapped for another by hand no longer gets the old one back.
          The task is refused, and names both volumes.
        - scaling_group_adopt - a port that has no security group is not reported
          as drift.
        - scaling_group_adopt - an update that Heat refuses or fails is tried again,
          alone.
        - scaling_group_autoscale - a growth that the quota cannot hold is halved
          until it fits, where it was refused whole.
        - scaling_group_autoscale - an answer that is marked as partial, as by ``isPartial``,
          no longer shrinks a group.
        - scaling_group_heal - a member that is left to its grace period is named
          in a warning.
        - scaling_group_heal - a sick member that alone has an unfinished rollout's
          version is healed with the stable one.
        - scaling_group_member - a standby ends even if the task is refused because
          a lost server cannot be replaced.
        - scaling_group_member - the end of a standby gives no traffic to a version
          that was undone or rolled back meanwhile.
        - status role - no longer says that work is owed after a finished rollback,
          or that a member is being replaced after a surge has failed.
        - status role - without ``status_group``, it reads the clouds that the tiers
          of ``scaled_services`` name.
      major_changes:
        - Moves keep scaling groups serving. A member that a cold migration, a shelving,
          a resize or ``stop_blocked`` interrupts is drained from its pools first,
          within its group's budget, and is put back once it is up. That also holds
          for an admin of another project. ``moves`` names the ``scaling_group``.
        - No step that the collection chooses leaves fewer members serving than ``max_unavailable``
          allows, whatever an earlier run left behind. See docs/tenants/promises.md.
        - '``scaled_services`` describes every tier of a service. ``deploy`` checks
          them all first and takes them in the order of ``after``. The other playbooks
          find their group''s cloud, roles and hooks there.'
        - scaling_group - the new option ``vars`` and the files of the roles are part
          of a version. A change drains each member, runs its roles again and checks
          it, on the same server, with budgets, canaries and rollback.
      minor_changes:
        - A guest of the sandbox serves what a role installs in its home folder, so
          a test can tell a good release from a bad.
        - A member's ``drift_details`` and the warning about drift name what differs,
          such as the security group that was added.
        - A run that changes something prints its project and region, and modules
          return them as ``project`` and ``region``.
        - A run that waits for a lease says whose it is. For that, a lease stores
          the names of the cloud user and of the machine, which the project's readers
          can see.
        - Each batch of members gets a play of its own, and a run with nothing to
          do prints less than 30 lines. ``--limit`` no longer keeps the roles from
          a member that is due for them, and a removed member leaves the playbook's
          inventory.
        - Every duration takes seconds or text such as ``90s``, ``5m``, ``12h`` or
          ``30d``, and every choice is taken in any case and with stray spaces.
        - Members list their ``volumes`` with name, id, size and path, in results,
          the inventory and ``flotilla_member``.
        - The AWX example has a project with a description. Its deployment asks for
          the application's version, the template "Undo a release" goes back, and
          ``awx_machine_credential`` and ``awx_vault_credential`` reach the jobs.
        - The AWX example's approved deployments and rollouts fail if the project
          has had another revision since the plan.
        - The playbook ``status`` publishes a result, with the names of the groups.
        - The role ``host_maintenance`` has plainer task names, such as "Start maintenance
          of compute1". Its variables and its result are unchanged.
        - The roles' variables take durations with units, and choices in any case.
        - The sandbox runs real guests under libvirt and QEMU with ``--real``, and
          ``make test-real`` tests the collection on them. docs/tested.md says what
          is tested where.
        - The scaling roles share ``scaled_service_timeout`` and ``scaled_service_inventory_group``.
        - The timer examples run ``flotilla.openstack.autoscale`` from the project's
          folder, with no playbook of their own.
        - With ``substitute``, ``%volume:NAME%`` becomes that data volume's path under
          ``/dev/disk/by-id``.
        - cloud_check - tells whether ``userdata`` can be stored encrypted, and whether
          a reader can get at it all the same.
        - cloud_check - the feature ``snapshots``, and the quota of that name.
        - docs/tenants/day-two.md has recipes for examples/shop, which gets a backup
          playbook and a role for patches.
        - examples/awx has the template "Run an action".
        - examples/shop replaces examples/two-tier. It starts from an empty project,
          and has one description for its tiers.
        - launch_config, scaling_group - ``security_groups`` may name a scaling group
          that has ``security_group_rules``.
        - scaled_service - a rule's ``remote_group`` may name any tier of ``scaled_services``,
          also one that is deployed later, and two tiers may name each other.
        - scaled_service - check mode shows the launch configuration's name and next
          version in the group's plan, and a teardown's plan lists the deletion of
          the launch configuration.
        - scaling modules - a group and its members have ``version``, and results
          list the members that were ``configured``.
        - scaling_group - ``last``, in ``rollout`` and ``rolling_update``, names the
          members that go after all others.
        - scaling_group - ``max_age`` makes an older server outdated, so that the
          next rollout replaces it.
        - 'scaling_group - ``rollout: {undo: true}`` goes back to the version that
          served before, recipe and variables alike, and leaves no pin. The playbook
          ``rollout`` takes it as ``rollout_undo``. Messages advise it in place of
          a pin.'
        - scaling_group - ``rollout`` takes an ``action``, which configures, reboots,
          replaces or restores all members or named ones within the budget. The playbook
          ``rollout`` has it as ``rollout_action``, and runs ``rollout_roles`` on
          each drained member.
        - scaling_group - ``steps`` and ``verify``, in ``rolling_update`` and ``rollout``,
          release a version step by step. Each step is judged by the members' health
          and by your queries to ``prometheus``, and the release goes on, rolls back,
          or is held with the new code ``inconclusive``. Results have ``scaling_group.step``.
        - scaling_group - ``warm_pool`` keeps servers built, configured and stopped,
          which growth and healing start first.
        - scaling_group - a DNS record or a PTR is handed to a group by the description
          ``flotilla:GROUP``.
        - scaling_group - a rollout looks at a batch more often from the moment at
          which the batch before it had booted, and so goes on sooner.
        - scaling_group - a schedule of ``autoscale`` may have dates in ``from`` and
          ``to``.
        - scaling_group - a task with a recipe rebuilds a record that somebody has
          deleted, with every member protected. The addresses, pools, DNS names, rules
          and placement stay as they are. If the resources do not show ``load_balancers``,
          ``dns`` or ``floating_ip``, as in a stopped group, the task is refused until
          it gives them.
        - scaling_group - the ``launch_spec`` of a result can be given back, and keeps
          the userdata. It shows ``volume_type``.
        - scaling_group - the group's snapshots, and their volumes, outlive it and
          show in ``retained``. ``purge`` deletes them.
        - scaling_group - while Designate is down, a group with ``dns`` is still healed,
          and listed by the inventory. A task that needs a record to change is refused.
        - scaling_group_adopt - ``stack_resource`` takes a group that is nested in
          another, by its name or its path.
        - scaling_group_autoscale - ``prometheus.headers`` sends more HTTP headers,
          such as Mimir's ``X-Scope-OrgID``.
        - scaling_group_info - a member has ``serving``, ``why_not_serving`` and ``meant_to_serve``.
          A group has ``serving``, ``lease``, ``last_run``, ``next``, ``next_reason``,
          ``unfinished`` and ``trials``. The result has ``unreadable``. With ``must_exist``,
          a name that is no group's fails.
        - scaling_group_info - returns ``orphans``. It, the status playbook and the
          inventory warn of a group whose record is gone.
        - scaling_group_snapshot - a new module that takes, prunes and deletes sets
          of snapshots of a group's data volumes.
        - status role - ``status_fail_on`` fails the play on any of ``not_serving``,
          ``drift``, ``outdated``, ``unfinished`` and ``retained``, after it has shown
          and written everything. AWX's survey asks for it.
        - status role - opens with how many members serve, who holds each group's
          lease and the command to run next. It tells a running, a failed and a killed
          run apart, shows trial servers, and gives the size and age of what is retained.
          docs/tenants/incident.md says what to do about each finding.
        - the scaling modules start sooner, since they import and compile less.
      release_summary: "To upgrade from 0.1.0 or 0.2.0, take these steps. docs/upgrading.md\
        \ explains each.\n\n1. Mend any pool monitor that reports ERROR for members\
        \ that are well, since healing now believes it.\n2. Upgrade every controller\
        \ and execution environment of a project together. The first run that writes\
        \ to a group\n   converts its record, and the old releases then refuse it.\n\
        3. Rotate every secret that was in ``userdata``, which the old releases stored\
        \ in clear.\n4. Give a ``max_size`` to each group that has autoscaling targets,\
        \ and a recipe to each that 0.2.0 adopted without one.\n5. Run your playbooks\
        \ with ``--check``. Defaults that were unsafe have changed, and each breaking\
        \ change below says\n   what to write instead.\n6. Run ``heal`` once while\
        \ the members are well.\n7. If you operate the cloud, have tenants with OVN\
        \ load balancers upgrade before you move their members cold.\n\nThis release\
        \ keeps the service up however the features combine, also through a host's\
        \ maintenance. Your roles and\ntheir variables are part of a version, with\
        \ canaries, steps, rollback and undo. Userdata and variables are encrypted.\n\
        Rolling actions, snapshots of data volumes and a warm pool are new.\n"
      security_fixes:
        - The AWX example keeps the userdata and ``autoscale_prometheus`` of ``awx_job_vars``
          in a credential, and no longer in variables that every reader of a job can
          see. Run ``configure.yml`` again, and rotate those secrets.
        - The roles and ``trust_new_servers`` honour ``StrictHostKeyChecking yes``
          in the SSH configuration, and the known key of an adopted server. The roles
          take a new server's host keys from its console log where cloud-init prints
          them.
        - launch_config, scaling_group - ``userdata`` is stored encrypted, and no
          digest in a record, a mark or a result confirms a guess at it. Until now
          every reader of the project could read it, in old versions too. **Rotate
          every secret that was in userdata.** The first task on a group or a launch
          configuration encrypts what is stored, and reports a change. No member becomes
          outdated.
    fragments:
      - 0.3.0.yml
      - application-engine.yml
      - application-messages.yml
      - application-shop.yml
      - application-steps.yml
      - application-tiers-and-plays.yml
      - application-tiers.yml
      - application-unattended.yml
      - application-undo.yml
      - day-two-recipes.yml
      - day-two.yml
      - disabled-hosts.yml
      - format-3.yml
      - maintenance-steps.yml
      - moves-keep-services-up.yml
      - real-dns.yml
      - real-guests.yml
      - real-login.yml
      - real-moves.yml
      - real-ovn.yml
      - real-shutdown.yml
      - real-volumes.yml
      - safe-adoption.yml
      - safe-audit.yml
      - safe-input.yml
      - safe-kept.yml
      - safe-roles.yml
      - safe-rollouts.yml
      - safe-secrets.yml
      - service-stays-up.yml
      - snapshots.yml
      - speed.yml
      - status-on-call.yml
    modules:
      - description: Take, prune and delete snapshots of a scaling group's data volumes
        name: scaling_group_snapshot
        namespace: ''
      - description: A part of the role scaled\_service, not for use in a playbook
        name: service_tiers
        namespace: ''
    plugins:
      lookup:
        - description: Tell how far a maintenance has come, for the role host\_maintenance
          name: maintenance
          namespace: null
        - description: Complete a module's options from the service's description,
            for the collection's roles
          name: service
          namespace: null
        - description: Work out what the role status asks, and what it has found
          name: status
          namespace: null
    release_date: '2027-01-02'
