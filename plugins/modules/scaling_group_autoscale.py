#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scaling_group_autoscale
short_description: Size a scaling group for its load and its schedules, once
version_added: 0.2.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.scaling
  - flotilla.openstack.prometheus
description:
  - Evaluates the targets and schedules that O(flotilla.openstack.scaling_group#module:autoscale) has stored, and brings
    the group to the size that they call for. Run it every minute or so, from cron, a systemd timer or AWX.
  - A target without a good value causes a warning, and keeps the load from shrinking the group. The other targets can
    still grow it, and the schedules apply.
  - It takes the last member only if the group was given C(min_size) 0, or a schedule in force has a bound of 0.
  - It runs the group's health check. Unhealthy members are no capacity, and keep the load from shrinking the group.
  - An evaluation that changes nothing writes nothing, except to note that the load has turned low or is low no longer.
  - It never starts a rollout or heals. It does not resize a group that is stopped or has no C(autoscale), and neither
    does a call that reports finished hooks in O(lifecycle).
options:
  group:
    description: The name of the scaling group.
    type: str
    required: true
  values:
    description: Numbers from any other source, by the name of their target. Each is used in place of its query.
    type: dict
"""

EXAMPLES = r"""
- name: Follow the load that Prometheus sees
  flotilla.openstack.scaling_group_autoscale:
    group: web
    prometheus:
      url: https://prometheus.example.com
      token: "{{ lookup('ansible.builtin.env', 'PROMETHEUS_TOKEN') }}"

- name: Follow a value from another source
  flotilla.openstack.scaling_group_autoscale:
    group: web
    values:
      cpu: 85

- name: Apply the schedules of a group that has no targets
  flotilla.openstack.scaling_group_autoscale:
    group: web
"""

RETURN = r"""
recommendation:
  description: What the evaluation found.
  returned: once the group has been evaluated, also if resizing it then fails
  type: dict
  contains:
    size:
      description: The size that the group is to have now.
      type: int
    reason:
      description: Why, in one sentence.
      type: str
      sample: "The size goes from 2 to 3: cpu is 85 against a target of 60, which calls for 3."
    targets:
      description: In the group's order.
      type: list
      elements: dict
      contains:
        name: {description: The target's name., type: str}
        value: {description: Its value. Null if there is none that can be used., type: float}
        size: {description: The size that it alone asks for. Without a value that is the present one., type: int}
        problem: {description: What is wrong with its value. Null if nothing is., type: str}
    schedules:
      description: The names of the schedules in force.
      type: list
      elements: str
scaling_group:
  description: The group, as M(flotilla.openstack.scaling_group) returns it.
  returned: always
  type: dict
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
  description: The names of the members that were changed without a restart, which an evaluation does not begin.
  returned: always
  type: list
  elements: str
configured:
  description: The names of the members whose roles ran again for another version of the application.
  returned: always
  type: list
  elements: str
rebooted:
  description: The names of the members whose reboot it finished for an action that was interrupted.
  returned: always
  type: list
  elements: str
restored:
  description: The names of the members whose restore it finished for an action that was interrupted.
  returned: always
  type: list
  elements: str
resized:
  description: The names of the members whose resize it confirmed for a rollout that was interrupted.
  returned: always
  type: list
  elements: str
retained:
  description: The volumes and addresses that are kept for no member. Each has C(type), C(id), C(name) and C(slot).
  returned: always
  type: list
  elements: dict
pending:
  description:
    - What is left for the caller under O(lifecycle).
    - C(added) and C(removing) list members, each with a C(handle).
    - Each of C(added) also has C(has_served), which is false for a new server, and the C(version) that it is to run.
      Where C(needs_roles) is false, it is to be announced again, and not configured.
    - With O(lifecycle.key), C(vars) has the variables for each C(handle) whose version has some, encrypted.
    - C(batches) counts those of a rollout that have not begun, and C(schedule) has the members' names for each.
  returned: always
  type: dict
summary:
  description: What changed and why or, in check mode, would, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample: ["change group web: size 2 -> 3", "add web-3"]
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

OPTIONS = {
    "group": {"type": "str", "required": True},
    "prometheus": scaling_options.PROMETHEUS,
    "values": {"type": "dict"},
    **scaling_options.LIFECYCLE,
}


def main() -> None:
    run_module(OPTIONS, scaling_tasks.scaling_group_autoscale)


if __name__ == "__main__":
    main()
