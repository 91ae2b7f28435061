# SPDX-License-Identifier: GPL-3.0-or-later
"""A health check whose type was left out."""

import pytest

from .stage import replay
from .steps import BEGIN, IN_PLACE, deploy, serving
from .story import Setup


@pytest.mark.parametrize("check", [{}, {"grace_period": "1m"}])
def test_a_check_that_names_nothing_is_no_consent_to_roll_blind(check):
    """Field report 114."""
    story = replay(Setup(), [BEGIN, {"do": "group", "health_check": check}])
    refused = story.take(deploy("good", rollout=IN_PLACE))
    assert (refused.code, refused.writes) == ("blocked", [])
    rolled = story.take(deploy("none", rollout=IN_PLACE, health_check={**check, "type": "Status"}))
    assert (rolled.values["replaced"], serving(story)) == (["web-1", "web-2"], [1, 2])
