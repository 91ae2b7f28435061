# SPDX-License-Identifier: GPL-3.0-or-later
"""Which sets of snapshots are pruned, and which one a user means."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Group
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.snapshot_sets import (
    NotedSet,
    Part,
    SnapshotSet,
    Stage,
    VolumeSnapshot,
    resolve,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.pruning import surplus


def sets(words):
    """A word is a set's slots, the oldest first. `w` gives it another name; `?`, `!` and `-` make it not whole."""
    found = []
    for number, word in enumerate(words.split()):
        parts = tuple(Part(int(it), "data", "") for it in word if it.isdigit())
        stage = Stage.TAKING if "?" in word else Stage.DELETING if "-" in word else Stage.TAKEN
        snapshot = VolumeSnapshot("", None, status="error" if "!" in word else "available")
        noted = NotedSet(f"{'weekly' if 'w' in word else 'nightly'}@{number}", 0, parts, stage)
        found.append(SnapshotSet(noted, {it.place: snapshot for it in parts}))
    return found


@pytest.mark.parametrize(
    ("words", "keep", "members", "pruned"),
    [
        pytest.param("12 12 12", None, "12", [], id="without keep"),
        pytest.param("12 12 12", 1, "12", [0, 1], id="the oldest go"),
        pytest.param("12 12 12", 2, "12", [0], id="the new one counts"),
        pytest.param("12 12 12", 3, "12", [], id="as many as keep"),
        pytest.param("12w 12 12w 12", 2, "12", [], id="another name neither counts nor goes"),
        pytest.param("12 12? 12! 12- 12", 2, "12", [], id="what is not whole neither counts nor goes"),
        pytest.param("12 12 12?", 1, "12", [], id="the new one is unfinished"),
        pytest.param("12 12 12!", 1, "12", [], id="the new one has failed"),
        pytest.param("12 1 1 1", 1, "12", [1, 2], id="one member's sets leave the others' backup"),
        pytest.param("12 12 2 2 1", 1, "12", [], id="one member's keep is not another's"),
        pytest.param("12 1 12", 2, "12", [], id="a partial set does not count for the others"),
        pytest.param("12 1 2 12", 2, "12", [0], id="partial sets count together"),
        pytest.param("1 2 12", 1, "12", [0, 1], id="a full set replaces partial ones"),
        pytest.param("1 1 12", 2, "12", [0], id="the group has grown"),
        pytest.param("123 123 12 12", 2, "12", [0], id="a member that left keeps its last set"),
        pytest.param("123 12 123 12", 1, "12", [0, 1], id="and only its last"),
        pytest.param("123 123 12", 1, "123", [], id="a member whose volume is missing keeps all"),
    ],
)
def test_pruning(words, keep, members, pruned):
    found = sets(words)
    assert surplus(found, found[-1], keep, {(int(it), "data") for it in members}) == [found[it] for it in pruned]


def test_a_repeated_request_prunes_nothing_newer_than_its_set():
    found = sets("1 1 1 1")
    assert surplus(found, found[1], 1, {(1, "data")}) == found[:1]


@pytest.mark.parametrize(
    ("given", "meant"), [("nightly", 1), (" Nightly\n", 1), ("weekly", 2), ("nightly@0", 0), ("NIGHTLY@0 ", 0)]
)
def test_a_name_stands_for_its_newest_whole_set(given, meant):
    found = sets("1 1 1w 1! 1?")
    assert resolve(Group("db", ""), found, given) is found[meant]


@pytest.mark.parametrize(
    ("words", "given", "said"),
    [
        ("1 1w 1!", "nigthly", "no snapshot set 'nigthly'. Its whole sets are, newest first: weekly@1, nightly@0."),
        ("1 1!", "nightly@1", "is not whole: it is damaged. Its whole sets are, newest first: nightly@0."),
        ("1?", "nightly", "is not whole: it is unfinished. It has no whole set."),
        ("", "", "It has no whole set."),
    ],
)
def test_any_other_word_is_answered_with_the_sets_that_exist(words, given, said):
    with pytest.raises(InvalidInput) as raised:
        resolve(Group("db", ""), sets(words), given)
    assert said in str(raised.value)
