# SPDX-License-Identifier: GPL-3.0-or-later
"""Bad input gets one clear message and changes nothing. What needs no cloud to refuse is in the unit tests."""

import socket
import venv

import pytest

from tests.integration.scaling.support import SPEC, counts, plain, task, web


def assert_messages(results, expected):
    for result, words in zip(results, expected, strict=True):
        assert result["failed"] and not result["changed"], result
        assert words in result["msg"]
    assert "Traceback" not in results.output


def test_names_and_bounds(project):
    twins = sorted(project.client().create("neutron", "/networks", name="twin")["id"] for _ in range(2))
    cases = {
        "No image with the name or id 'cirro'": task("launch_config", name="app", **{**SPEC, "image": "cirro"}),
        f"is ambiguous. Use one of these ids: {twins[0]}, {twins[1]}": task(
            "launch_config", name="app", **{**SPEC, "network": "twin"}
        ),
        "no key pair named 'mine'": task("launch_config", name="app", key_name="mine", **SPEC),
        "49,150 bytes in UTF-8": task("launch_config", name="app", userdata="é" * 24_575, **SPEC),
        "`floating_ip: {network: NAME}`": task("launch_config", name="app", public_ip=True, **SPEC),
        "no launch configuration 'app'": task("scaling_group", name="web", launch_config="app"),
        "`min_size` (3) is above `max_size` (2)": task("scaling_group", **plain(2, min_size=3, max_size=2)),
        "not a valid host name": task("scaling_group", **{**plain(1), "name": "web_1"}),
        "The cloud has: az1, az2": task("scaling_group", **plain(1, availability_zones=["az3"])),
        "'private' is not external": task("scaling_group", **web(1, floating_ip={"network": "private"})),
        "There is no scaling group 'web'": task("scaling_adjustment", group="web", adjustment=1),
    }
    with project.recording() as log:
        assert_messages(project.play(*cases.values()), cases)
    assert log.writes == []


@pytest.mark.more
def test_clouds_that_cannot_be_used(project):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = {**project.auth(), "auth_url": f"http://127.0.0.1:{unused.getsockname()[1]}/v3"}
        project.faults(http=[{"match": "POST /v2/images", "status": 403, "times": -1}])
        cases = {
            "rejected the credentials": task(
                "scaling_group", **plain(1), auth={**project.auth(), "password": "not-it-at-all"}
            ),
            "Could not log in": task("scaling_group", **plain(1), auth=nowhere),
            "Cloud elsewhere was not found": task("scaling_group", **plain(1), cloud="elsewhere"),
            "hidden Glance images": task("scaling_group", **plain(1)),
        }
        results = project.play(*cases.values(), verbosity=4)
    assert_messages(results, cases)
    assert "not-it-at-all" not in results.output
    assert counts(project) == {}


@pytest.mark.more
def test_a_python_without_openstacksdk(project):
    venv.create(project.folder / "bare")
    results = project.play(
        task("scaling_group", **plain(1)), vars={"ansible_python_interpreter": str(project.folder / "bare/bin/python")}
    )
    assert_messages(results, ["Failed to import the required Python library (openstacksdk"])
