# SPDX-License-Identifier: GPL-3.0-or-later
"""A surge, as a client of the floating IP sees it."""

from itertools import groupby

import pytest

from tests.integration.real.journal import deploy, recipe, repeating
from tests.integration.scaling.support import addresses, counts

pytestmark = [pytest.mark.real, pytest.mark.separate]


def test_a_surge_hands_its_address_over(project):
    guest, answers = deploy(project, recipe(data=False)), []

    with repeating(lambda: answers.append(guest.try_to_ask("release", timeout=30)), 0.2):
        project.run("scaling_group", name="web", launch_spec=recipe("2", data=False), rollout={})
    answers.append(guest.ask("release"))

    assert [release for release, _same in groupby(filter(None, answers))] == ["1", "2"]
    assert answers.count(None) <= 1, "only a connection that is open as the address moves may break"
    assert addresses(project) == {"web-1": guest.address}
    assert (counts(project)["servers"], counts(project)["floating_ips"]) == (1, 1)
