#!/usr/bin/python
# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: launch_config
short_description: Publish a named, versioned recipe for servers
version_added: 0.1.0
author: The flotilla.openstack contributors (@flotilla)
extends_documentation_fragment:
  - flotilla.openstack.connection
  - flotilla.openstack.connection.changes
  - flotilla.openstack.scaling.recipe
description:
  - Stores a launch configuration in the cloud, where any number of scaling groups can use it from any playbook.
  - The options are those of C(openstack.cloud.server). Names are resolved to ids and checked now. A definition that
    differs from the latest version becomes a new version, and a version never changes.
  - Publishing changes no server. A group takes the new version at its next M(flotilla.openstack.scaling_group) task.
options:
  name:
    description: Up to 100 ASCII letters, digits, dots, hyphens and underscores.
    type: str
    required: true
  state:
    description: V(absent) deletes every version. It is refused while a group uses the configuration.
    type: str
    choices: [present, absent]
    default: present
  keep_versions:
    description:
      - Delete all but this many of the newest versions. Those that groups run are kept too.
      - Without it every version is kept, up to the limit of 500.
    type: int
"""

EXAMPLES = r"""
- name: Publish a launch configuration
  flotilla.openstack.launch_config:
    name: web
    image: cirros
    flavor: m1.tiny
    network: private
    userdata: |
      #cloud-config
      packages: [nginx]

- name: Boot from a volume, with a data volume for each slot
  flotilla.openstack.launch_config:
    name: db
    image: cirros
    flavor: m1.small
    nics:
      - net-name: private
    boot_from_volume: true
    volume_size: 20
    data_volumes:
      - {name: data, size: 100}

- name: Delete one
  flotilla.openstack.launch_config:
    name: db
    state: absent
"""

RETURN = r"""
launch_config:
  description:
    - The latest version, with C(name), C(version) and its options. Null if O(state=absent).
    - C(image_id) and C(flavor_id) come beside the names, and C(userdata_sha256) in place of the userdata. That hash is
      keyed, so it changes with the userdata and confirms no guess.
    - C(stored) is false if check mode has only forecast this version.
  returned: success
  type: dict
  sample: {name: web, version: 2, image: cirros, flavor: m1.tiny}
summary:
  description: What changed and why or, in check mode, would, in a few lines for a person. Empty if nothing does.
  returned: always
  type: list
  elements: str
  sample: ["publish web version 2: image cirros -> cirros-next"]
plan:
  description: The steps that were done or, in check mode, would be. Each has C(action), C(target) and C(reason).
  returned: always
  type: list
  elements: dict
project: {description: The name of the project that the task worked in., returned: once logged in, type: str}
region: {description: 'Its region, if the cloud names one.', returned: once logged in, type: str}
"""

from ..module_utils._ansible import launch_config_tasks, scaling_options
from ..module_utils._ansible.runner import run_module

OPTIONS = scaling_options.LAUNCH_CONFIG


def main() -> None:
    run_module(OPTIONS, launch_config_tasks.launch_config)


if __name__ == "__main__":
    main()
