# SPDX-License-Identifier: GPL-3.0-or-later
"""docs/tenants/incident.md, by its commands, on examples/shop."""

import re

import pytest
import yaml

from tests.harness.waiting import wait_until
from tests.integration.application.test_shop import BAD, DEPLOY, NETWORK, Shop, collections  # noqa: F401 - a fixture
from tests.integration.scaling.support import ids
from tests.sandbox.layout import REPOSITORY
from tests.unit.collection.support import load

pytestmark = [pytest.mark.traffic, pytest.mark.more]

PAGE = (REPOSITORY / "docs/tenants/incident.md").read_text()
STATUS, UNDO, HEAL, TAKE_OUT, PUT_BACK, VERIFY = re.findall(r"^ansible-playbook .*$", PAGE, re.MULTILINE)


def only_the_web_tier(shop):
    """With no bastion and short waits, to be quick. With no rollback, so that a bad release leaves an incident."""
    path = shop.folder / "group_vars/all/tiers.yml"
    described = load(path)
    web = described["scaled_services"]["web"] | {"after": [], "vars": described["application"] | {"db_hosts": []}}
    web |= {"rolling_update": {"max_unavailable": 1, "rollback": False}}
    del web["security_group_rules"][0]
    path.write_text(yaml.safe_dump(described | {"scaled_services": {"web": web}}))
    (shop.folder / "group_vars/all/ssh.yml").unlink()
    path = shop.folder / "group_vars/all/settings.yml"
    path.write_text(yaml.safe_dump(load(path) | {"longest_request": "1s", "longest_start": "2s"}))
    path = shop.folder / "network.yml"
    path.write_text(re.sub(r"(delay|_timeout|max_retries|max_retries_down): 2", r"\1: 1", path.read_text()))


def opening(outcome):
    (lines,) = (result["msg"] for name, result in outcome.tasks if name.endswith("Show the groups"))
    return [it.strip() for it in lines[: lines.index("")]]


def in_the_pool(shop):
    (pool,) = shop.find("octavia", "/pools")
    entries = shop.find("octavia", f"/pools/{pool['id']}/members")
    return sorted(it["name"] for it in entries if it["admin_state_up"] and it["operating_status"] == "ONLINE")


@pytest.mark.soak
def test_the_page_leads_out_of_an_incident(new_project, collections):  # noqa: F811
    shop = Shop(new_project(router=False), "staging", collections)
    only_the_web_tier(shop)
    shop.run(NETWORK)
    shop.run(DEPLOY)

    shop.run(BAD.replace("1.2", "9.9"), fails=True)  # there is no such release, so the roles fail
    said = opening(shop.run(VERIFY, fails=True))
    assert said[1].startswith("!! web: 1 of 2 serve") and said[-1] == UNDO, said
    shop.run(UNDO)
    assert shop.releases("web") == ["1.0", "1.0"]

    shop.run(TAKE_OUT)
    assert in_the_pool(shop) == ["web-2"]
    shop.run(PUT_BACK)

    sick = ids(shop.project)["web-2"]
    shop.project.faults(sick=sick)
    wait_until(lambda: in_the_pool(shop) == ["web-1"], what="the monitor to notice")
    said = opening(shop.run(STATUS))
    assert said[1] == "!! web: 1 of 2 serve; 1 unhealthy" and said[-1] == HEAL, said
    shop.run(HEAL)
    assert ids(shop.project)["web-2"] != sick and in_the_pool(shop) == ["web-1", "web-2"]
    assert opening(shop.run(VERIFY)) == ["2 of 2 serve in 1 group: nothing needs attention"]
