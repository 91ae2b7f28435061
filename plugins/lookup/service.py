# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: service
short_description: Complete a module's options from the service's description, for the collection's roles
version_added: 0.3.0
author: The flotilla.openstack contributors
description:
  - A blank C(cloud) or C(timeout) gets the value that the description has for the C(group) or C(name).
  - Options that are blank after that are dropped. This is a part of the roles, and may change with them.
options:
  _terms:
    description: The options.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
- name: Read the groups of the service's cloud
  flotilla.openstack.scaling_group_info:
  module_defaults:
    flotilla.openstack.scaling_group_info: "{{ lookup('flotilla.openstack.service', {'cloud': status_cloud}) }}"
"""

RETURN = r"""
_raw:
  description: The options that have a value.
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..filter.given import given
from ..plugin_utils._runs.description import Description
from ..plugin_utils._runs.variables import Variables


class LookupModule(LookupBase):  # type: ignore[misc,unused-ignore]
    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        own = given(terms[0])
        blank = [option for option in ("cloud", "timeout") if option in terms[0] and option not in own]
        name = str(kwargs.get("group") or own.get("group") or own.get("name") or "").strip()
        return [Description(Variables.of_task(variables, self._loader)).tier(name, blank).settings | own]
