# SPDX-License-Identifier: GPL-3.0-or-later
"""The HTTP faults and the request log, seen by a client that names itself as the collection does."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.sandbox.client import Client

WRITE = "^(POST|PUT|PATCH|DELETE) "


def send(client, method, service, path, body=None, agent="flotilla/test"):
    with requests.Session() as session:
        session.trust_env = False
        headers = {"X-Auth-Token": client.token, "User-Agent": agent}
        return session.request(method, client.url(service, path), json=body, headers=headers)


def create_image(client, name):
    return send(client, "POST", "glance", "/images", {"name": name})


def image_names(project):
    return [image["name"] for image in project.images()]


@pytest.fixture
def project(new_project):
    return new_project(router=False)


@pytest.mark.more
def test_rules_hit_only_the_chosen_requests_of_the_chosen_client(project, sandbox):
    member = project.client()
    project.faults(
        http=[
            {"service": "glance", "body_match": "secret", "status": 403, "body": "No.", "times": -1},
            {"match": WRITE, "skip": 1, "status": 429, "retry_after": 7},
        ]
    )
    with project.recording() as log:
        assert send(sandbox.api, "DELETE", "nova", "/servers/other-project").status_code == 404
        assert send(member, "DELETE", "nova", "/servers/other-client", agent="curl").status_code == 404
        assert send(member, "DELETE", "nova", "/servers/first").status_code == 404
        second, forbidden, third = (create_image(member, name) for name in ("second", "secret", "third"))
        send(member, "GET", "neutron", "/ports?name=x")

    assert (second.status_code, second.headers["Retry-After"]) == (429, "7")
    assert (forbidden.status_code, forbidden.text) == (403, "No.")
    assert third.status_code == 201
    assert image_names(project) == ["third"]
    assert [(write.service, write.status) for write in log.writes] == [
        ("nova", 404),
        ("glance", 429),
        ("glance", 403),
        ("glance", 201),
    ]
    assert (log.requests[-1].call, log.requests[-1].query) == ("GET /v2.0/ports", "name=x")
    logged = sandbox.layout.requests.read_text()
    assert member.token not in logged
    assert '"third"' not in logged


@pytest.mark.more
def test_lost_hung_and_expired_requests(project, sandbox, wait_until):
    member = project.client()
    project.faults(http=[{"drop": True}, {"drop": True, "after": True}])
    for name in ("never made", "reply lost"):
        with pytest.raises(requests.ConnectionError):
            create_image(member, name)
    assert image_names(project) == ["reply lost"]

    project.faults(http=[{"hang": 600, "after": True}])
    with project.recording() as log, ThreadPoolExecutor() as pool:
        reply = pool.submit(create_image, member, "slow")
        wait_until(lambda: log.faulted)
        seen = (image_names(project), reply.done())
        project.faults()
    assert seen == (["reply lost", "slow"], False)
    assert reply.result().status_code == 201

    project.faults(http=[{"status": 401}])
    renewed = Client(sandbox.settings, project.auth()["username"], project.name)
    assert send(member, "GET", "nova", "/servers").status_code == 401
    assert send(member, "GET", "glance", "/images").status_code == 401
    assert send(renewed, "GET", "glance", "/images").status_code == 200


@pytest.mark.more
def test_small_pages_have_the_services_own_next_links(project):
    member = project.client()
    project.faults(page_size=1)
    for service, path, key, links in (
        ("nova", "/flavors/detail?limit=1000", "flavors", "flavors_links"),
        ("neutron", "/networks", "networks", "networks_links"),
        ("glance", "/images", "images", "next"),
        ("cinder", "/types", "volume_types", "volume_type_links"),
    ):
        page = send(member, "GET", service, path).json()
        assert len(page[key]) == 1
        assert f"marker={page[key][0]['id']}" in str(page[links])
