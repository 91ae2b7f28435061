# SPDX-License-Identifier: GPL-3.0-or-later
"""When the loop looks at the cloud again, on a clock that only its own pauses move."""

from types import SimpleNamespace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.engine.watch import Watch
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.plan import On, Wait

WORLD = SimpleNamespace(kinds=SimpleNamespace(of=lambda kind: []), snapshot=SimpleNamespace(resources={}))
LOOP = SimpleNamespace(context=SimpleNamespace(world=WORLD, memory=None))


def batches(size, *boots):
    """For each batch, the looks that it took, and how late its end was seen."""
    now, found = 1000.0, []
    watch = Watch(SimpleNamespace(monotonic=lambda: now, cloud=None), timeout=600)
    for batch, seconds in enumerate(boots):
        waits = [(slot, Wait(On.CLOUD, f"{batch} {slot}", until="booted")) for slot in range(size)]
        end, looks = now + seconds, 0
        while now < end:
            now += watch.until_due(LOOP.context, waits) + 1e-9
            polled = watch._polled
            watch.look(LOOP, waits)
            looks += watch._polled != polled
        found.append((looks, now - end))
    return found


@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize("seconds", [7, 31, 64])
def test_the_end_of_a_batch_like_the_last_is_seen_soon_for_a_few_more_looks(size, seconds):
    first, *later = batches(size, *[seconds] * 4)
    assert all(late < 1.3 and looks <= first[0] + 8 for looks, late in later), (first, later)


@pytest.mark.parametrize("boots", [(60, 10), (10, 60)])
def test_a_batch_unlike_the_last_is_seen_within_the_longest_pause(boots):
    assert batches(5, *boots)[1][1] <= 5


def test_a_crowd_is_not_looked_at_more_often():
    first, second = batches(50, 60, 60)
    assert second[0] <= first[0]
