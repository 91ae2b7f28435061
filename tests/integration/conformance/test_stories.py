# SPDX-License-Identifier: GPL-3.0-or-later
"""The simulator is held to the sandbox: after each step of a story, both give the same code and hold the same things.

The stories come from the simulator's strategies, seeded by the test's name. `stories.LEFT_OUT` says what they never
have, and why. Where the two differ, the simulated service is wrong, unless the product is.
"""

import pytest

from tests.integration.conformance.stage import SandboxStage
from tests.integration.conformance.stories import SimulatedStage, Wish, draw, play

pytestmark = pytest.mark.traffic

IN_PLACE, SURGE = {"max_unavailable": 1, "max_surge": 0}, {"max_unavailable": 0, "max_surge": 1}
UNSET = dict.fromkeys(("max_unavailable", "max_surge", "canary", "rollback", "method"))
AUTO = {**IN_PLACE, "method": "auto"}
KILLED = {"trouble": lambda it: it is not None and it[1] > 3}
HEAL = {"do": "heal", "limit": "100%", "trouble": None, "hooks": None}
HOOKS = ("added", "removing")
UNTROUBLED = {"trouble": None, "hooks": None}
ANY = {}


def deploy(change, **more):
    return {"change": change, "rollout": None, "trouble": None, "hooks": None, **more}


def release(name):
    return {"vars": {"release": f"the-{name}-release"}, "files": None, "change": None, **UNTROUBLED}


def snapshot(**options):
    usual = dict.fromkeys(("slots", "state", "request_id"))
    return {"do": "snapshot", "name": "nightly", "keep": 1, **usual, **UNTROUBLED, **options}


def act(action, **options):
    return {"do": "act", "action": action, "slots": None, "terms": {"max_unavailable": 1}, **UNTROUBLED, **options}


def by_hand(action):
    return {"action": action, "slot": lambda it: it in (1, None)}


IN_CI = {
    "a sick surge behind a monitor": Wish(
        {"size": 1, "pool": "quick", "rolling": SURGE, "volumes": None, "hooks": (), "adopted": False},
        [deploy("sick")],
        shows=["create_server", "delete_server"],
    ),
    "a killed surge with a name": Wish(
        {"size": 1, "pool": None, "dns": True, "rolling": SURGE, "volumes": None, "adopted": False},
        [deploy("good", **KILLED)],
        shows=["delete_server"],
    ),
    "hooks and a resize in a plain pool": Wish(
        {"size": 1, "pool": "plain", "hooks": HOOKS, "rolling": AUTO, "adopted": False},
        [deploy("larger"), by_hand("delete"), HEAL],
        shows=["resize_server"],
    ),
    "a version that never boots in place with data": Wish(
        {"size": 2, "pool": None, "volumes": "data", "rolling": IN_PLACE, "adopted": False},
        [deploy("dead")],
        shows=["delete_server"],
    ),
    "snapshots of all members and of one": Wish(
        {"size": 2, "pool": None, "volumes": "data", "adopted": False, "floating_ip": False, "dns": False},
        [snapshot(), snapshot(slots=[1]), snapshot()],
        shows=["create_snapshot", "delete_snapshot"],
    ),
    "a restore and a reboot": Wish(
        {"size": 1, "pool": None, "volumes": "data", "hooks": (), "adopted": False, "warm": 0},
        [snapshot(), act("restore"), act("reboot")],
        shows=["restore_volume", "start_server"],
    ),
}
RARE = {
    "a sick version in place behind a monitor": Wish({"pool": "quick", "rolling": IN_PLACE}, [deploy("sick"), ANY]),
    "a rollback": Wish({"size": 2, "rolling": {"rollback": True}}, [deploy("sick"), ANY], shows=["delete_server"]),
    "an only member, with no terms": Wish(
        {"size": 1, "volumes": None, "rolling": UNSET}, [deploy("sick"), deploy("good")]
    ),
    "a canary": Wish({"size": 2, "rolling": {"canary": 1}}, [deploy("good"), {"do": "again"}]),
    "a surge that never boots from a volume": Wish({"volumes": "boot", "rolling": SURGE}, [deploy("dead"), ANY]),
    "a resize that is reverted": Wish({"rolling": AUTO}, [deploy("starved"), ANY], shows=["revert_resize"]),
    "live updates": Wish(
        {"rolling": AUTO, "volumes": "data"}, [deploy("metadata"), deploy("opened"), deploy("volume")]
    ),
    "a kill in place with hooks": Wish({"size": 2, "hooks": HOOKS, "rolling": IN_PLACE}, [deploy("good", **KILLED)]),
    "a hook that fails": Wish({"hooks": HOOKS, "rolling": SURGE}, [deploy("good", hooks="added"), ANY]),
    "adopted servers": Wish({"adopted": True, "rolling": IN_PLACE}, [deploy("good"), ANY]),
    "a stop and a start": Wish({"pool": "plain"}, [{"power": "stopped"}, ANY, {"power": "running"}]),
    "a sick guest": Wish({"pool": "quick"}, [by_hand("sicken"), HEAL], shows=["delete_server"]),
    "a crash": Wish({"dns": True}, [by_hand("crash"), HEAL, ANY], shows=["delete_server"]),
    "a lock": Wish({"rolling": IN_PLACE}, [by_hand("lock"), deploy("good")]),
    "a full quota": Wish({"rolling": SURGE}, [by_hand("fill_quota"), deploy("good")]),
    "a disabled entry and a stopped server": Wish(
        {"size": 2, "pool": "plain"}, [by_hand("disable"), by_hand("stop"), by_hand("start"), {"do": "adjust"}]
    ),
    "a deleted zone and image": Wish(
        {"size": 1, "pool": None, "dns": True, "rolling": IN_PLACE},
        [deploy("good"), by_hand("delete_zone"), by_hand("delete_image"), {"desired_capacity": 2}],
    ),
    "standby and another pool": Wish(
        {"size": 2, "pool": "plain"},
        [{"slots": [1], "standby": True}, {"names": ["other"]}, {"slots": [2], "state": "detached"}],
    ),
    "releases of the application and an undo": Wish(
        {"size": 2, "pool": "plain", "check": "http", "volumes": None, "adopted": False, "rolling": UNSET},
        [release("sick"), release("broken"), release("second"), {"do": "undo", **UNTROUBLED}],
        application=True,
    ),
    "a killed reboot in a pool": Wish(
        {"size": 2, "pool": "plain"}, [act("reboot", roles=True), act("reboot", **KILLED)], shows=["stop_server"]
    ),
    "a warm pool that grows and heals": Wish(
        {"size": 1, "warm": 1, "pool": "plain", "volumes": None, "adopted": False},
        [{"do": "adjust", "by": 1, **UNTROUBLED}, by_hand("delete"), HEAL, deploy("good")],
        shows=["start_server"],
    ),
    **{f"chance {number}": Wish() for number in range(1, 7)},
}


@pytest.mark.parametrize(
    ("name", "wish"),
    [
        pytest.param(name, wish, id=name.replace(" ", "_"), marks=mark)
        for wishes, mark in ((IN_CI, pytest.mark.more), (RARE, pytest.mark.soak))
        for name, wish in wishes.items()
    ],
)
def test_a_story_goes_the_same_way_on_both_stages(new_project, name, wish):
    story = draw(name, wish)
    simulator = SimulatedStage(story.setup)
    sandbox = SandboxStage(new_project(router=story.setup.floating_ip), story.setup, story.pools)

    for simulated, real in zip(play(story, simulator), play(story, sandbox), strict=True):
        if simulated != real:
            report = [f"{story}"]
            for title, stage, own, other in (
                ("simulator", simulator, simulated, real),
                ("sandbox", sandbox, real, simulated),
            ):
                only = [
                    f"  only here: {it}"
                    for it in own.cloud or ()
                    if own.cloud.count(it) > (other.cloud or []).count(it)
                ]
                report += [f"The {title} gives {own.code or 'ok'}:", *stage.diary, *only]
            pytest.fail("\n".join(report), pytrace=False)
