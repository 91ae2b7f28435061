#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: cloud_check
short_description: Tell what works on this cloud, with these credentials
version_added: 0.2.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
description:
  - Reads the cloud's versions, extensions and quotas and the caller's roles, and tells for each feature of the
    collection whether it is usable. If it is not, it gives the reason and the remedy.
  - It fails only if it cannot log in. It never reports a change.
options:
  probe:
    description:
      - Also write a record, try to write it twice, compare its date with the cloud's time, and remove it.
      - That proves what concurrent runs rely on. It needs room for 3 images, for a moment.
      - It also stores a key as the data of an image, as C(userdata) needs, and tries to download that as a reader. For
        this it makes an application credential that has only the role C(reader) and lasts 5 minutes, and deletes it.
    type: bool
    default: false
attributes:
  check_mode:
    description: Leaves the probe out, and warns of that.
    support: full
  diff_mode:
    description: Has no change to show.
    support: N/A
    details: This module leaves nothing behind.
notes:
  - A read cannot show who may write. Without O(probe), every role but C(reader) is taken to allow it.
"""

EXAMPLES = r"""
- name: Check the cloud
  flotilla.openstack.cloud_check:
    probe: true
  register: found

- name: Stop unless a group can have floating IPs
  ansible.builtin.assert:
    that: found.features.floating_ips.usable
    fail_msg: "{{ found.features.floating_ips.reason }} {{ found.features.floating_ips.remedy }}"
"""

RETURN = r"""
summary:
  description: All of the findings, as lines for a person.
  returned: success
  type: list
  elements: str
plan:
  description: Empty, since nothing is changed.
  returned: always
  type: list
  elements: dict
features:
  description:
    - For each of C(inventory), C(scaling), C(userdata), C(floating_ips), C(security_groups), C(address_pairs),
      C(placement), C(volumes), C(snapshots), C(load_balancers), C(dns), C(heat_stacks), C(audit), C(resize),
      C(migrate) and C(drain), whether it is C(usable).
    - One that is not has a C(reason), and a C(remedy) unless the reason holds it. One that is may have C(limits).
  returned: success
  type: dict
  sample: {dns: {usable: true, reason: null, remedy: null, limits: [The project sees no zones. Create a zone first.]}}
probe:
  description: How the probe ended.
  returned: success
  type: str
  choices: [passed, failed, skipped]
readers_see_userdata:
  description:
    - Whether Glance lets a reader download the key, or Nova shows a reader the userdata of a server of the project.
    - It is null if the cloud could not be asked as a reader. That takes O(probe), or credentials with only that role.
  returned: success
  type: bool
services:
  description:
    - By service type, its C(name), whether the catalog has it C(listed), and the C(error) if it cannot be used.
    - C(version) is the newest microversion of Nova, Cinder and Placement, and the API's of Glance and Octavia.
  returned: success
  type: dict
extensions:
  description: The aliases of Neutron's extensions.
  returned: success
  type: list
  elements: str
quotas:
  description: The C(limit) and what is C(used), for each quota that is limited and that the cloud shows.
  returned: success
  type: dict
roles:
  description: The caller's roles in the project.
  returned: success
  type: list
  elements: str
user:
  description: The caller's name.
  returned: success
  type: str
project_id:
  description: The project that the credentials are scoped to.
  returned: success
  type: str
region:
  description: The region that was checked.
  returned: success
  type: str
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
"""

from ..module_utils._ansible.runner import Call, run_module
from ..module_utils._check.check import check

OPTIONS = {"probe": {"type": "bool", "default": False}}


def run(call: Call) -> None:
    probes = call.params["probe"] and not call.check_mode
    if call.params["probe"] and not probes:
        call.report.warn("The probe writes a record, so check mode leaves it out.")
    check(call.cloud, call.report, probes=probes, timeout=call.timeout)


def main() -> None:
    run_module(OPTIONS, run)


if __name__ == "__main__":
    main()
