#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scaling_adjustment
short_description: Grow or shrink a scaling group, as an alarm would
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.scaling
description:
  - Changes a group's size by a count, to a size or by a percentage, clamped to its bounds.
  - A count or a percentage takes the last member only if the group was given C(min_size) 0.
  - New members get the version that the group has stored. An adjustment never starts a rollout or heals.
  - A relative adjustment applies on every run, unless it has a O(request_id).
options:
  group:
    description: The name of the scaling group.
    type: str
    required: true
  adjustment:
    description: The count, size or percentage. Negative to shrink.
    type: int
    required: true
  adjustment_type:
    description:
      - What O(adjustment) means.
      - A percentage is rounded towards zero, but changes the size by at least 1, so an empty group grows too.
    type: str
    choices: [change_in_capacity, exact_capacity, percent_change_in_capacity]
    default: change_in_capacity
  min_adjustment_step:
    description: With a percentage, the fewest members to add or remove.
    type: int
  cooldown:
    description:
      - If this adjustment changes the size, later ones are skipped for this long, such as V(5m), by the cloud's clock.
      - A skipped adjustment is dropped, not queued.
    type: raw
    default: 0
  ignore_cooldown:
    description: Apply this adjustment even during a cooldown.
    type: bool
    default: false
  request_id:
    description: Any text that identifies the request. One that is among the last 200 applied is not applied again.
    type: str
"""

EXAMPLES = r"""
- name: Add two members, at most every five minutes
  flotilla.openstack.scaling_adjustment:
    group: web
    adjustment: 2
    cooldown: 5m

- name: Grow by half, once for this alert
  flotilla.openstack.scaling_adjustment:
    group: web
    adjustment: 50
    adjustment_type: percent_change_in_capacity
    min_adjustment_step: 2
    request_id: high-load-2026-03-01T10:00
"""

RETURN = r"""
applied:
  description: Whether the size was changed.
  returned: success
  type: bool
reason:
  description: What was done, or why not.
  returned: success
  type: str
  sample: The group is in cooldown for another 212 s.
cooldown_remaining:
  description: Seconds until the group takes adjustments again.
  returned: success
  type: int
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
  description: The names of the members that were changed without a restart, which this module does not begin.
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
from ..module_utils._ansible.spelling import duration

OPTIONS = {
    "group": {"type": "str", "required": True},
    "adjustment": {"type": "int", "required": True},
    "adjustment_type": {
        "type": "str",
        "choices": ["change_in_capacity", "exact_capacity", "percent_change_in_capacity"],
        "default": "change_in_capacity",
    },
    "min_adjustment_step": {"type": "int"},
    "cooldown": duration(0),
    "ignore_cooldown": {"type": "bool", "default": False},
    "request_id": {"type": "str"},
    **scaling_options.LIFECYCLE,
}


def main() -> None:
    run_module(OPTIONS, scaling_tasks.scaling_adjustment)


if __name__ == "__main__":
    main()
