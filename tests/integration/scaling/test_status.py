# SPDX-License-Identifier: GPL-3.0-or-later
"""The playbook `status`, always run by a reader."""

import re
from collections import Counter

import pytest

from tests.integration.scaling.support import HTTP, SPEC, addresses, delete_server, plain, web
from tests.unit.pages import Page

MARKUP = "<img src=x> {{ 6 * 7 }}"


def status(project, **variables):
    """The lines that it printed, the page, and how many requests each service got."""
    report = project.folder / "status.html"
    with project.recording() as log:
        run = project.playbook("status", {"status_report": str(report), **variables}, role="reader")
    assert (run.rc, run.changed, log.writes) == (0, [], []), run
    assert 403 not in {request.status for request in log.requests}
    (lines,) = (result["msg"] for name, result in run.tasks if name.endswith("Show the groups"))
    return lines, Page(report.read_text()), Counter(request.service for request in log.requests)


def row(lines, member):
    (line,) = (line for line in lines if line[3:].startswith(f"{member} "))
    return [line[:3].strip(), *re.split(" {2,}", line[3:])]


def test_a_reader_sees_a_growing_fleet_in_a_fixed_number_of_requests(project, wait_until):
    project.module("scaling_group", **web(1, max_size=4, health_check=HTTP))
    lines, page, requests = status(project)
    assert lines[0] == "1 of 1 serve in 1 group: nothing needs attention"

    project.module("scaling_adjustment", group="web", adjustment=2, request_id=MARKUP)
    project.module("scaling_group", **plain(1, name="db", launch_spec={**SPEC, "flavor": "m1.small"}))
    delete_server(project, wait_until, "web-3")
    project.faults(sick="^web-1$")
    rebuilt = project.api.find("glance", "/images", name="cirros-next")[0]["id"]
    project.act(project.server("web-2")["id"], "rebuild", {"imageRef": rebuilt})

    lines, page, later = status(project)
    assert later == requests + Counter(nova=1)  # it asks after the server that has vanished
    floating = addresses(project)
    for name, mark, image, state, drift in (
        ("web-1", "!!", "cirros", "unhealthy", "-"),
        ("web-2", "!", rebuilt[:8], "serving", "image"),
    ):
        zone = project.server(name)["OS-EXT-AZ:availability_zone"]
        *cells, age, shown_drift, _notes = row(lines, name)
        assert (cells, shown_drift) == ([mark, name, state, floating[name], zone, image, "m1.tiny"], drift)
        assert re.fullmatch(r"\d+[sm]", age)
        assert floating[name] in page.text
    assert (row(lines, "db-1")[6], row(lines, "web-3")[2]) == ("m1.small", "missing")
    assert lines[0] == "2 of 4 serve in 2 groups: 1 group needs attention"
    assert lines[1].startswith("!! web: 1 of 3 serve; 1 unhealthy, 1 missing")
    assert f"     web-2: image: cirros -> {rebuilt}" in lines
    assert "web-3" in lines[lines.index("   Owed:") + 1]

    (adjustment,) = (line for line in lines if MARKUP in line)
    assert project.auth()["username"] in adjustment and "web-2, web-3" in adjustment
    assert any(MARKUP in text for text in page.text) and "img" not in dict(page.tags)


@pytest.mark.more
def test_an_unreadable_group_is_named_and_hides_no_other(project):
    project.module("scaling_group", **plain(0, name="db"))
    (record,) = project.records()
    project.admin.image.update_image(record["id"], flotilla_sha256="0")
    project.module("scaling_group", **plain(0))

    lines, page, _requests = status(project)
    assert "'db'" in lines[1] and any("'db'" in text for text in page.text)
    assert lines[0] == "0 of 0 serve in 1 group: 1 warning"

    lines, page, _requests = status(project, status_group="web", status_health="no")
    assert lines[0] == "0 of 0 serve in 1 group: nothing needs attention"
