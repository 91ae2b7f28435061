# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: maintenance
short_description: Tell how far a maintenance has come, for the role host_maintenance
version_added: 0.3.0
author: The flotilla.openstack contributors
description:
  - This is a part of the role C(host_maintenance), and may change with it. Use the role, or its playbook.
options:
  _terms:
    description: The name of the run, as the role's first task returns it.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Keep the result
  ansible.builtin.set_fact:
    result: "{{ lookup('flotilla.openstack.maintenance', begun.run).result }}"
"""

RETURN = r"""
_raw:
  description: One dict, with the result so far and what the role is to do next.
  type: list
  elements: raw
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._maintenance import store


class LookupModule(LookupBase):  # type: ignore[misc,unused-ignore]
    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        return [store.load(str(terms[0])).view]
