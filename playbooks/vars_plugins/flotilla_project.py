# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives the collection's plays what the user's own would have: the project's roles, group_vars and host_vars.

Ansible loads it because it lies beside the playbooks. It does nothing in any other play.
"""

from __future__ import annotations

from typing import Any

from ansible import constants
from ansible.plugins.loader import vars_loader
from ansible.plugins.vars import BaseVarsPlugin
from ansible.utils.vars import combine_vars
from ansible_collections.flotilla.openstack.plugins.plugin_utils._project import folders, is_ours, playbook_folders

_CONFIGURED_ROLES_PATH = list(constants.DEFAULT_ROLES_PATH)


class VarsModule(BaseVarsPlugin):
    is_stateless = True

    def get_vars(self, loader: Any, path: str, entities: Any) -> dict[str, Any]:
        # Roles include other roles by name, so only the search path can make them all found.
        own = [str(folder / "roles") for folder in folders()] if is_ours(loader.get_basedir()) else []
        constants.DEFAULT_ROLES_PATH[:] = own + _CONFIGURED_ROLES_PATH

        found: dict[str, Any] = {}
        for folder in playbook_folders() if is_ours(path) else ():
            beside = vars_loader.get("host_group_vars").get_vars(loader, str(folder), entities)
            found = combine_vars(found, beside)
        return found
