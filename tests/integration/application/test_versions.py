# SPDX-License-Identifier: GPL-3.0-or-later
"""Variables as part of a version, through the module. tests/simulator/test_applications.py has the other cases."""

import json

import pytest

from tests.integration.scaling.support import BY_STATUS, SPEC, assert_idle, ids
from tests.simulator.story import opened

pytestmark = pytest.mark.more

KEY, GOOD, BAD = "the-key-of-this-run", "the-good-release", "the-bad-release"


def test_a_release_keeps_its_server_and_a_bad_one_goes_back(new_project):
    """Field reports 162 and 164. Promises 12 and 13."""
    project, results = new_project(router=False), []
    project.run("launch_config", name="app", **SPEC)
    terms = {"desired_capacity": 1, "health_check": BY_STATUS, "rolling_update": {"max_unavailable": 1}}

    def task(release, **reports):
        lifecycle = {"hold_added": True, "roles": ["added"], "key": KEY, "fingerprint": "files", "release_roles": True}
        lifecycle |= {**reports, "continues": bool(reports)}
        variables = {"release": release, "name_of_group": "web"}  # a value that results have for other reasons
        return {"name": "web", "launch_config": "app", **terms, "vars": variables, "lifecycle": lifecycle}

    def handed_out(release, **reports):
        results.append(project.run("scaling_group", **task(release, **reports)))
        return {handle: opened(KEY, it)["release"] for handle, it in results[-1]["pending"]["vars"].items()}

    def marked_version():
        return project.servers()[0]["metadata"]["flotilla"].rpartition("version=")[2]

    [server] = handed_out(GOOD)
    assert handed_out(GOOD, configured=[server]) == {}
    assert_idle(project, "scaling_group", **task(GOOD))

    assert (handed_out(BAD), marked_version()) == ({server: BAD}, "2")
    assert results[-1]["summary"] == ["change group web: version 2 (variables release)"]
    assert handed_out(BAD, failed=[server], broken=[server]) == {server: GOOD}
    results.append(failed := project.fail("scaling_group", **task(BAD, configured=[server], broken=[server])))

    assert (failed["code"], failed["msg"].count("went back to version 1")) == ("hook_failed", 1)
    assert (ids(project), marked_version()) == ({"web-1": server}, "1")
    results.append(project.fail("scaling_group", name="web", variables={"release": BAD}))
    seen = json.dumps([results, project.servers(), project.records()])
    assert [it for it in (GOOD, BAD, KEY) if it in seen] == []
    assert '"flotilla_data_0"' in seen
