# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a refusal tells the user."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._core.report import Report
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.operations.members import decide

from tests.unit.scaling.scenes import context, group, members


@pytest.mark.parametrize(("name", "hint"), [("web-1", "Its id is server1.0"), ("db-1", "scaling_group_info shows")])
def test_replacing_by_name_is_refused_with_the_id(name, hint):
    with pytest.raises(InvalidInput, match=hint):
        decide(context(group(1), members(1)).world, [name], "replaced", None, Report())
