#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scaling_group
short_description: Create, scale, repair, roll out and delete a group of servers
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.scaling
  - flotilla.openstack.scaling.inline_recipe
  - flotilla.openstack.prometheus
description:
  - Keeps a group of numbered slots at its size. Each slot owns its ports, floating IP and data volumes for life.
  - The settings are stored in the cloud. On an existing group an omitted option keeps its stored value, and a dict or
    list replaces the stored one whole.
  - Every run repairs what it finds broken, such as a deleted server, a failed boot or a detached address.
  - Needs only the C(member) role. Concurrent runs on one group take turns.
options:
  name:
    description: A host name of up to 50 characters. Slot 3 of group V(web) is the member C(web-3).
    type: str
    required: true
  state:
    description:
      - V(absent) removes all that the group owns, except what the stored settings or this task's retain.
      - Other settings are then ignored.
    type: str
    choices: [present, absent]
    default: present
  purge:
    description: With O(state=absent), also delete the retained volumes, snapshots, saved disks and addresses.
    type: bool
    default: false
  launch_config:
    description: The name of a launch configuration. The group takes its latest version, unless it is pinned.
    type: str
  launch_config_version:
    description: A version number to pin the group to. The pin is stored; V(latest) lifts it.
    type: raw
  vars:
    description:
      - The variables of the group's roles, as a dict or its JSON text. An empty dict clears them.
      - They are part of the version. A change drains each member, has its roles run again, and checks it.
      - They are stored encrypted, as userdata is, and are never evaluated as templates. No result shows their values.
      - The module runs no roles itself. Give this through the role C(scaled_service), as C(scaled_service_vars).
    type: str
  desired_capacity:
    description:
      - The size, set on every run. For a group that alarms scale, use O(initial_capacity).
      - It is refused beside O(autoscale), and beside a recipe if it would shrink a group that has O(autoscale).
    type: int
  initial_capacity:
    description: The size of a new group; ignored afterwards. Without any size, a new group has O(min_size) members.
    type: int
  min_size:
    description:
      - The lower bound, 0 for a new group. New bounds clamp the stored size.
      - The autoscaler and relative adjustments take the last member only once V(0) has been written here.
    type: int
  max_size:
    description: The upper bound, at most 1000, which O(autoscale.targets) need. By default none, as with V(-1).
    type: int
  floating_ip:
    description:
      - Gives each slot a floating IP of its own. A free address of the project is used only if it is listed.
      - Turning it off releases the group's addresses, unless they are retained.
    type: dict
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      network:
        description:
          - The external network to allocate from. Slots that have an address keep it if this changes.
          - Not needed if there is only one, or if O(floating_ip.addresses) has enough.
        type: str
      addresses:
        description: Floating IPs of your own, by address or id. They are used first, and never released.
        type: list
        elements: str
      retain:
        description:
          - Keep an allocated address when its slot is removed. It returns when the slot does.
          - By default as stored, and at first V(false).
        type: bool
      nat_destination:
        description: The network of the NIC that takes the address. By default the first NIC does.
        type: str
  dns:
    description:
      - Gives each member a name in a Designate zone, such as C(web-3.example.com.), once it is configured and healthy.
      - The name leads to the member's floating IP, or else its fixed one. Somebody else's record is never overwritten.
      - Turning it off, or giving another zone, deletes the group's records.
      - A member's address is given up only once the TTL of its name has passed.
    type: dict
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      zone:
        description: The name or id of a zone that exists. By default the stored one.
        type: str
      ttl:
        description: The duration for which clients may keep an answer.
        type: raw
        default: 60
      ptr:
        description: Also set the reverse record of each floating IP. It needs O(floating_ip).
        type: bool
        default: false
  fixed_ips:
    description:
      - By the name or id of a network of the recipe, a list of addresses. Slot N takes the Nth.
      - A member that has another address is outdated. Members are then replaced in place, never by a surge.
      - An empty dict turns this off, and members keep the addresses that they have.
    type: dict
  power:
    description:
      - V(stopped) takes the members out of their pools and DNS, and stops their servers. No removal hook runs.
      - Nothing is healed, replaced, added or removed until V(running) starts the same servers again.
    type: str
    choices: [running, stopped]
  security_group_rules:
    description:
      - The rules of a security group that the group owns and all members share. An empty list deletes it.
      - All traffic may leave unless an egress rule is listed.
      - An address, protocol or port that is empty or null is refused. To allow any, leave the option out.
      - Rules that were added or deleted by hand stay so, until a task gives this option.
    type: list
    elements: dict
    suboptions:
      direction:
        description: The direction of the traffic.
        type: str
        choices: [ingress, egress]
        default: ingress
      ether_type:
        description: By default that of O(security_group_rules[].remote_ip_prefix), or else V(IPv4).
        type: str
        choices: [IPv4, IPv6]
        aliases: [ethertype]
      protocol:
        description: A name such as V(tcp), V(udp) or V(icmp), or a number. By default any.
        type: str
      port_range_min:
        description: The first port, or the ICMP type. One end of the range alone means that one port.
        type: int
      port_range_max:
        description: The last port, or the ICMP code.
        type: int
      remote_ip_prefix:
        description: The other side, as a network. By default anywhere.
        type: str
      remote_group:
        description:
          - The other side, as the name or id of a security group. V(self) means the group's members.
          - It may also name another scaling group that has rules, and then means that group's members.
          - In C(scaled_services), that may be a tier which is deployed later.
        type: str
      description:
        description: A note for readers of the playbook. It is not stored.
        type: str
  placement:
    description: Puts the members into a Nova server group. It cannot change while there are members.
    type: dict
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      policy:
        description: The policy of a server group that the group makes and owns.
        type: str
        choices: [affinity, anti-affinity, soft-affinity, soft-anti-affinity]
      max_server_per_host:
        description: With V(anti-affinity), how many members a host may hold. By default 1.
        type: int
      server_group:
        description: The name or id of an existing server group to join instead. It is never deleted.
        type: str
  availability_zones:
    description: Zones to spread the slots over evenly. A member in a zone that is no longer listed is outdated.
    type: list
    elements: str
  fallback:
    description: What a boot that finds no host tries next. A member that runs on a fallback is not outdated.
    type: dict
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      zones:
        description: Try the other O(availability_zones), except those that the slot's volumes cannot follow to.
        type: bool
        default: false
      flavors:
        description: Then try these flavors, in this order.
        type: list
        elements: str
  load_balancers:
    description:
      - The Octavia pools that members serve through. An empty list takes them out of all.
      - A server joins once it is configured and healthy. It is drained, and leaves, before it is deleted.
    type: list
    elements: dict
    suboptions:
      pool:
        description: The name or id of an existing pool of the project. Its other members are never touched.
        type: str
        required: true
      port:
        description: The port on which the members serve.
        type: int
        required: true
        aliases: [protocol_port]
      drain_seconds:
        description: How long open requests get to finish once a server is disabled in the pool. At most 3600.
        type: raw
        default: 30
      weight:
        description: Each member's share of the traffic, from 0 to 256. The provider C(ovn) ignores it.
        type: int
        default: 1
      subnet:
        description:
          - The name or id of the subnet whose fixed address joins.
          - By default that of the NIC on the load balancer's network, or else of the first NIC.
        type: str
  termination_policy:
    description:
      - Which slots scale-in takes, by when they were added. V(newest) for a new group.
      - It decides last. Members that do not serve go first, then outdated ones, and the zones are kept level.
    type: str
    choices: [newest, oldest]
  rolling_update:
    description:
      - Brings outdated members to the group's version, batch by batch. Without it they are only reported.
      - Only a task with this option, O(rollout), O(launch_config), O(launch_config_version), O(launch_spec) or O(vars)
        takes a version or promotes a canary. One that only sets the size, the power or the like does not roll either.
      - A rollout that is more than a live update needs a O(health_check), a pool with a monitor, or roles.
    type: dict
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      max_unavailable:
        description:
          - How many members may be out of service, as a count or a percentage, which is rounded down.
          - Members that do not serve count. It also bounds scale-in and replacements on request.
          - By default 1, or 0 if there is a surge. A group's only member is taken down only if this is written out. It
            otherwise gets a surge, or the task is refused.
        type: raw
      max_surge:
        description:
          - How many new servers may run beside the old ones, as a count or a percentage, which is rounded up.
          - Such a server takes over the floating IP only once it has passed the health check. By default 0.
        type: raw
      pause:
        description: The duration of a wait between batches. Health is checked again afterwards. By default 0.
        type: raw
      canary:
        description:
          - Stop once this many members, or this percentage, run the new version. New members then get the stable one.
          - A rollout without it promotes the new version. O(rollout.undo) aborts it.
        type: raw
      steps:
        description:
          - How many members run the new version after each step, as counts or percentages, which are rounded up. For
            example V([1, 25%]), or the text V(1, 25%). The last step is always all of them.
          - Each step is judged by O(rolling_update.verify), or else by health alone, and the next follows by itself.
          - Until the last step has passed, new members get the stable version. The way back has no steps.
        type: raw
      verify:
        description:
          - Watches each step, from when its members serve. Without O(rolling_update.steps) the only step is all.
          - A check that is out of bounds twice, or a new member that turns unhealthy, rolls back. Where
            O(rolling_update.rollback) is off, it holds the step. The task fails with the code C(unhealthy).
          - A check without a good value holds the step, and the task fails with the code C(inconclusive).
        type: dict
        suboptions:
          enabled:
            description: V(false) turns it off. In O(rollout), that takes a held step on without a verdict.
            type: bool
            default: true
          seconds:
            description: The duration of each step's watch, by default 5 minutes. O(timeout) does not bound it.
            type: raw
          checks:
            description: What to ask O(prometheus) during the watch. Without any, only health is watched.
            type: list
            elements: dict
            suboptions:
              name:
                description: For messages.
                type: str
                required: true
              query:
                description:
                  - PromQL that gives one number, such as C(avg(error_ratio{instance=~"%new%"})).
                  - C(%new%) and C(%old%) match the names of the members that serve the new version and an earlier one,
                    with or without a domain and a port.
                type: str
                required: true
              max:
                description: The check fails above this number. It needs this, C(min) or both.
                type: raw
              min:
                description: The check fails below this number.
                type: raw
      rollback:
        description:
          - If the new version fails to boot or to pass its check, return to the stable one, and fail.
          - A task that asks for that version again fails with the code C(rolled_back), unless it has O(rollout).
          - On by default, unless there are data volumes, or the way back would replace members that were resized.
        type: bool
      method:
        description:
          - V(replace) gives each outdated member a new server.
          - V(auto), the default, takes the least disruptive route. Metadata, tags, the description, security groups,
            address pairs and new data volumes are updated live. For a flavor the server is resized within
            O(rolling_update.max_unavailable), and checked before that is confirmed. Anything else replaces it.
          - With a surge and no O(rolling_update.max_unavailable), so does a change of flavor, or taking a security
            group or an address pair away.
        type: str
        choices: [replace, auto]
      drifted:
        description:
          - Also bring the members that have C(drift) back to their recipe, by O(rolling_update.method).
            By default V(false).
        type: bool
      last:
        description: Members that have their turn only once all others have had theirs, such as a primary.
        type: list
        elements: str
        version_added: 0.3.0
  rollout:
    description:
      - Rolls the outdated members of an existing group now, whether or not it has O(rolling_update).
      - With O(rollout.action), it does that to the members instead, and releases no version.
      - The values here go over those of O(rolling_update) for this run, and are not stored.
    type: dict
    suboptions:
      max_unavailable:
        description: As O(rolling_update.max_unavailable).
        type: raw
      max_surge:
        description: As O(rolling_update.max_surge).
        type: raw
      pause:
        description: As O(rolling_update.pause).
        type: raw
      canary:
        description: As O(rolling_update.canary).
        type: raw
      steps:
        description: As O(rolling_update.steps). Like O(rollout.verify), it holds until the release is over.
        type: raw
      verify:
        description: As O(rolling_update.verify). What it leaves out stays as it is there.
        type: dict
        suboptions:
          enabled: {description: As O(rolling_update.verify.enabled)., type: bool, default: true}
          seconds: {description: As O(rolling_update.verify.seconds)., type: raw}
          checks:
            description: As O(rolling_update.verify.checks).
            type: list
            elements: dict
            suboptions:
              name: {description: For messages., type: str, required: true}
              query: {description: PromQL that gives one number., type: str, required: true}
              max: {description: The check fails above this number., type: raw}
              min: {description: The check fails below this number., type: raw}
      rollback:
        description: As O(rolling_update.rollback).
        type: bool
      method:
        description: As O(rolling_update.method).
        type: str
        choices: [replace, auto]
      drifted:
        description: As O(rolling_update.drifted).
        type: bool
      last:
        description: As O(rolling_update.last).
        type: list
        elements: str
        version_added: 0.3.0
      action:
        description:
          - What to do to each member, drained and within the budget, with the health check after it. The first member
            that does not come back stops the rest.
          - V(configure) runs its roles again. V(reboot) shuts it down cleanly and starts it. V(replace) gives it a new
            server. V(restore) gives it data volumes made from O(rollout.snapshot), and retains the former ones.
          - A restore also gives it a new server, if its userdata or roles were given the paths of its volumes.
          - An action is stored until it is over, so the same task goes on with it. V(cancel) gives up those that are
            unfinished.
        type: str
        choices: [configure, reboot, replace, restore, cancel]
        version_added: 0.3.0
      members:
        description: The members for O(rollout.action), in order, by name or server id. By default all.
        type: list
        elements: str
        version_added: 0.3.0
      request_id:
        description:
          - With the same one, O(rollout.action) is done to each member only once. The latest 20 are remembered.
          - Without it, an action that is over runs again when it is asked for again.
        type: str
        version_added: 0.3.0
      snapshot:
        description:
          - For V(restore), a set that M(flotilla.openstack.scaling_group_snapshot) has taken. A name stands for its
            newest whole set.
        type: str
        version_added: 0.3.0
      force:
        description:
          - Go ahead although another playbook was told to run roles on a member, and has not reported back.
          - Make sure first that it is gone, since the member gets traffic that its roles could disturb.
        type: bool
        version_added: 0.3.0
      undo:
        description:
          - Go back to the version that served before, recipe and variables alike, whether the rollout is over, held or
            has failed. It leaves no pin. Given again, it only finishes that way back.
          - A task that asks for the undone version fails with the code C(rolled_back), unless it has O(rollout) and
            names that version.
          - It does not go with an option that names a version, or with a canary or steps.
        type: bool
  health_check:
    description:
      - What rollouts, healing and scale-in judge members by, beside Nova's status and the monitors of their pools.
      - Probes are sent from the machine that runs the module.
    type: dict
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      type:
        description:
          - V(status) wants ACTIVE. V(tcp) also wants a connection, and V(http) and V(https) an answer of 2xx or 3xx.
          - V(load_balancer) sends no probe, and asks the monitors of the pools in O(load_balancers).
          - Left out, it is V(http) if there is a O(health_check.path), and V(https) if there is an option for that or
            the port is 443. Otherwise nothing is probed. An option that the type has no use for is refused.
        type: str
        choices: [status, tcp, http, https, load_balancer]
      port:
        description: The port to probe. Required for V(tcp); by default 80 for V(http) and 443 for V(https).
        type: int
      path:
        description: The path to request. By default V(/).
        type: str
      server_name:
        description: For V(https), the host name to ask for. By default the member's address.
        type: str
      validate_certs:
        description: For V(https), also want a certificate for that name that this machine trusts.
        type: bool
        default: false
      use_fixed_ip:
        description: Probe the fixed address even though the member has a floating one.
        type: bool
        default: false
      grace_period:
        description: The duration after its boot, or its hook, in which a server that fails is still starting.
        type: raw
        default: 120
      interval:
        description: The duration between probes.
        type: raw
        default: 2
      timeout:
        description: The duration that one probe may take.
        type: raw
        default: 3
      unhealthy_threshold:
        description: How many probes in a row must fail. At least 2.
        type: int
        default: 3
      stopped_is_unhealthy:
        description: Let healing and rollouts replace stopped, paused and suspended members.
        type: bool
        default: false
  autoscale:
    description:
      - Targets for the load, and schedules. They are only stored here. Each run of
        M(flotilla.openstack.scaling_group_autoscale) evaluates them once.
      - The largest size that a target asks for wins. Then the schedules in force apply, and last the group's bounds.
    type: dict
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      targets:
        description: The figures to hold steady.
        type: list
        elements: dict
        suboptions:
          name:
            description: What results, and O(flotilla.openstack.scaling_group_autoscale#module:values), call it.
            type: str
            required: true
          target:
            description: The value to aim for, for each member. A number above 0.
            type: raw
            required: true
          kind:
            description:
              - An V(average) over the members asks for size x value / target members, rounded up.
              - A V(total) for the whole group asks for value / target, and can grow an empty group.
            type: str
            choices: [average, total]
            default: average
          query:
            description: PromQL that gives one number. Without it, each evaluation has to be given the value.
            type: str
      tolerance:
        description: By how many percent a value may miss its target without a change of size.
        type: raw
        default: 10
      warmup:
        description: The duration after its boot in which a member counts as capacity on its way.
        type: raw
        default: 120
      scale_in_after:
        description: The duration for which the load must have stayed low before the group shrinks.
        type: raw
        default: 300
      schedules:
        description: Narrower bounds for certain hours, or between two dates.
        type: list
        elements: dict
        suboptions:
          name:
            description: What results call it.
            type: str
            required: true
          days:
            description: The days on which it begins, such as V(mon), V(Friday) or V(mon-fri). By default all.
            type: list
            elements: str
          from:
            description:
              - When it begins, in quotes, such as V("08:00"). By default at midnight.
              - With a date, as in V("2027-11-26 06:00"), it is in force once. Then C(to) needs a date too.
            type: raw
          to:
            description:
              - When it ends, which is on the next day unless it is later. By default at midnight.
              - A date without a time includes that day.
            type: raw
          time_zone:
            description: Such as V(Europe/Paris). Daylight saving is followed.
            type: str
            default: UTC
          min_size:
            description: The fewest members while it is in force.
            type: int
          max_size:
            description: The most members while it is in force.
            type: int
  warm_pool:
    description:
      - Servers that are built, configured and stopped. They are no members, but have the name and the address that
        they will have as one.
      - Growth starts these first. Healing starts one to serve until the member is back, unless there are data volumes.
      - The pool is refilled at the end of a run, as far as the quotas and O(placement) allow. It is emptied for a
        surge, and made anew for a new version.
    type: dict
    version_added: 0.3.0
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      size:
        description: How many to keep.
        type: int
  max_age:
    description:
      - A duration such as V(30d). A server that was created longer ago is outdated, so the next rollout replaces it.
      - V(0) turns the setting off.
    type: raw
    version_added: 0.3.0
  heal:
    description: Replaces unhealthy members on every run of this module. The slot keeps its address.
    type: dict
    suboptions:
      enabled:
        description: V(false) turns the setting off.
        type: bool
        default: true
      max_unhealthy:
        description:
          - If more members in service than this look unhealthy, none is healed and the task fails.
          - A count, or a percentage that is rounded down. By default V(25%).
          - A percentage allows at least one, unless no probe gets any answer.
        type: raw
      with_volumes:
        description: Also heal members that have volumes. Data volumes are kept, but the boot volume is replaced.
        type: bool
        default: false
"""

EXAMPLES = r"""
- name: Three web servers on three hosts, each with its own address
  flotilla.openstack.scaling_group:
    name: web
    launch_config: web
    initial_capacity: 3
    min_size: 1
    max_size: 10
    floating_ip: {network: public}
    security_group_rules:
      - {protocol: tcp, port_range_min: 8080, port_range_max: 8080, remote_ip_prefix: 0.0.0.0/0}
    placement: {policy: anti-affinity}
    availability_zones: [az1, az2]

- name: Scale it, keeping every other setting
  flotilla.openstack.scaling_group:
    name: web
    desired_capacity: 5

- name: Roll out the latest version, checking each new server before it takes over
  flotilla.openstack.scaling_group:
    name: web
    rolling_update: {max_surge: 1}
    health_check: {type: http, port: 8080}

- name: Reboot the members one by one, web-1 last, and only once for this id
  flotilla.openstack.scaling_group:
    name: web
    rollout: {action: reboot, last: [web-1], max_unavailable: 1, request_id: kernel-2027-01}
    health_check: {type: http, port: 8080}

- name: Keep the members' CPU near 60 percent, with at least 6 of them in office hours
  flotilla.openstack.scaling_group:
    name: web
    autoscale:
      targets:
        - {name: cpu, target: 60, query: '100 * avg(1 - rate(node_cpu_seconds_total{job="web", mode="idle"}[1m]))'}
      schedules:
        - {name: day, days: [mon-fri], from: "08:00", to: "20:00", time_zone: Europe/Paris, min_size: 6}

- name: Workers, with an inline configuration
  flotilla.openstack.scaling_group:
    name: worker
    launch_spec: {image: cirros, flavor: m1.tiny, network: private}
    desired_capacity: 2

- name: Delete a group
  flotilla.openstack.scaling_group:
    name: worker
    state: absent
"""

RETURN = r"""
scaling_group:
  description:
    - The group's settings, under the names of the options, and the members that exist. Null if there is no group.
    - In check mode the settings are the new ones and the members are today's.
  returned: always
  type: dict
  contains:
    id:
      description: The group's unique id, which its resources carry.
      type: str
    state:
      description: V(present), or V(deleting) while a deletion is unfinished.
      type: str
    version:
      description:
        - The group's own number for its recipe and application. New servers get it, unless a canary is held.
        - In a group that has never had variables or role files, it is the launch configuration's.
      type: int
    launch_config_version:
      description: The launch configuration's number for that recipe.
      type: int
    launch_config_pinned:
      description: Whether that version is pinned.
      type: bool
    version_id:
      description: Names the content of C(version). Until the group takes a version, another may get its number.
      type: str
    stable_version:
      description: The version from before the rollout, while one with a canary or a rollback is not over. Else null.
      type: int
    step:
      description: The step that a release with O(rolling_update.steps) or O(rolling_update.verify) is at. Else null.
      type: dict
      contains:
        number: {description: The first is 1., type: int}
        of: {description: How many steps there are for the group's size., type: int}
        members: {description: How many members run the new version after it., type: int}
        held: {description: Why its latest watch did not pass. Else null., type: str}
    action:
      description: The latest O(rollout.action) that is unfinished. Else null.
      type: dict
      contains:
        action: {description: Which one it is., type: str}
        members: {description: Those that it was asked for by name. Null for all., type: list, elements: str}
        request_id: {description: As it was given., type: str}
        roles: {description: The C(rollout_roles) that it was given., type: list, elements: str}
        snapshot: {description: As it was given., type: str}
        terms: {description: The budget and so on that it was last given., type: dict}
        done: {description: The members that have had it and serve again., type: list, elements: str}
        left: {description: The others., type: list, elements: str}
        stopped_at: {description: One of those whose turn has begun. Else null., type: str}
    rollback_armed:
      description: Whether a failure of the new version would now be rolled back.
      type: bool
    rolled_back:
      description: The C(version) that was rolled back or undone and is being left alone, and the C(reason). Else null.
      type: dict
    security_group_id:
      description: The group's own security group, if any.
      type: str
    server_group_id:
      description: The Nova server group, if any.
      type: str
    hooks_required:
      description: Whether the group remembers O(lifecycle.required).
      type: bool
    load_low_since:
      description: Since when O(autoscale) has found the load too low for the size. Null if it does not.
      type: str
    snapshot_sets:
      description: The sets of snapshots that it has taken, oldest first, with C(id), C(created) and C(members).
      type: list
      elements: dict
    warm:
      description: The servers of O(warm_pool), with C(name), C(id), C(version), and C(state) V(building) or V(ready).
      type: list
      elements: dict
    vacant:
      description: The names of the slots that have no server.
      type: list
      elements: str
    members:
      description: By slot.
      type: list
      elements: dict
      contains:
        name: {description: The name of the member., type: str}
        server_name: {description: The server's name. An adopted one keeps its own., type: str}
        adopted: {description: Whether something else made the server., type: bool}
        slot: {description: The slot's number. The first is 1., type: int}
        id: {description: The server's id., type: str}
        status: {description: The server's status in Nova., type: str}
        floating_ip: {description: The slot's floating IP., type: str}
        fixed_ip: {description: The fixed address behind it., type: str}
        address: {description: The attached floating IP or else the fixed one. Connect to this., type: str}
        dns_name: {description: Its name under O(dns). It has no final dot., type: str}
        availability_zone: {description: The server's zone., type: str}
        host_id: {description: Nova's C(hostId). It is equal for servers on one host., type: str}
        version: {description: The version that it runs. Null until its roles have ended for that., type: int}
        launch_config_version: {description: The launch configuration's number for its recipe., type: int}
        outdated: {description: Whether a rollout would replace it., type: bool}
        image: {description: The id of the server's image. Null if it boots from a volume., type: str}
        image_name: {description: The name of the image that it was made from. Null if no recipe has it., type: str}
        flavor: {description: The name of the server's flavor., type: str}
        created: {description: When the server was created., type: str}
        drift:
          description:
            - How it differs from its own recipe. This warns, and does not make it outdated.
            - The words are V(address_pairs), V(flavor), V(image), V(metadata), V(networks), V(security_groups),
              V(roles), V(server_group), V(tags) and V(volumes).
            - V(userdata) says that it cannot be compared, since its key was lost.
            - A setting that somebody has gone over by hand adds its name, which is V(dns), V(floating_ip),
              V(load_balancers), V(power) or V(security_group_rules).
          type: list
          elements: str
        drift_details: {description: By each word of C(drift) it says what differs., type: dict}
        serving: {description: Null here. M(flotilla.openstack.scaling_group_info) judges it., type: bool}
        fallback: {description: "What it has fallen back in: V(flavor) and V(zone).", type: list, elements: str}
        pools:
          description:
            - Its entries in pools.
            - Each has C(pool), C(pool_id), C(id), C(address), C(port), C(enabled) and C(operating_status).
          type: list
          elements: dict
        volumes:
          description: The data volumes that its server has, in the slot's order.
          type: list
          elements: dict
          contains:
            name: {description: Its name in C(data_volumes)., type: str}
            id: {description: Its id in Cinder., type: str}
            size: {description: In GiB., type: int}
            path:
              description: Its link under C(/dev/disk/by-id) in a Linux guest. Null unless the bus is virtio or SCSI.
              type: str
        protected: {description: Whether it is protected., type: bool}
        standby: {description: Whether it is on standby., type: bool}
added:
  description: The names of the members that got their first server.
  returned: always
  type: list
  elements: str
removed:
  description: The names of the members that were removed.
  returned: always
  type: list
  elements: str
replaced:
  description: The names of the members that got another server.
  returned: always
  type: list
  elements: str
updated:
  description: The names of the members that were changed without a restart, by O(rolling_update.method=auto).
  returned: always
  type: list
  elements: str
configured:
  description: The names of the members whose roles ran again, for another version of the application or for an action.
  returned: always
  type: list
  elements: str
resized:
  description: The names of the members whose resize was confirmed.
  returned: always
  type: list
  elements: str
rebooted:
  description: The names of the members that O(rollout.action=reboot) has restarted, in order.
  returned: always
  type: list
  elements: str
restored:
  description: The names of the members that O(rollout.action=restore) has given other volumes, in order.
  returned: always
  type: list
  elements: str
retained:
  description:
    - What is kept for no member. Each has C(type), C(id), C(name) and C(slot), null for a security group.
    - A deleted group also lists its snapshots, with their C(size), C(created) and C(set).
  returned: always
  type: list
  elements: dict
pending:
  description:
    - What is left for the caller under O(lifecycle).
    - C(added), C(acting) and C(removing) list members, each with a C(handle).
    - Each of C(added) also has C(has_served), which is false for a new server, and the C(version) that it is to run.
      Where C(needs_roles) is false, it is to be announced, and not configured. Where C(warm) is true, the reverse.
    - With O(lifecycle.key), C(vars) has the variables for each C(handle) whose version has some, encrypted.
    - C(batches) counts those of a rollout that have not begun, and C(schedule) has the members' names for each.
  returned: always
  type: dict
summary:
  description: What changed and why or, in check mode, would, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample: ["replace web-1, web-2: image cirros -> cirros-next"]
plan:
  description: The steps that were done or, in check mode, would be. Each has C(action), C(target) and C(reason).
  returned: always
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible import scaling_options, scaling_tasks
from ..module_utils._ansible.runner import run_module

OPTIONS = scaling_options.SCALING_GROUP


def main() -> None:
    run_module(OPTIONS, scaling_tasks.scaling_group, mutually_exclusive=scaling_options.ONE_RECIPE)


if __name__ == "__main__":
    main()
