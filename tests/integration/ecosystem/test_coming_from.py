# SPDX-License-Identifier: GPL-3.0-or-later
"""The equivalents in examples/coming-from make what their originals describe."""

import base64

import pytest

from tests.integration.ecosystem.support import answering
from tests.unit.collection.support import EXAMPLES, load

FOLDER = EXAMPLES / "coming-from"


@pytest.mark.more
def test_the_three_equivalents(project):
    imports = (f"- import_playbook: {FOLDER / name}/playbook.yml\n" for name in ("heat", "cloudify", "senlin"))
    (project.folder / "all.yml").write_text("".join(imports))
    run = project.playbook(project.folder / "all.yml", args=["--tags=all,grow"])
    assert run.rc == 0, run
    servers = {it["name"]: it for it in project.servers() if it["status"] == "ACTIVE"}
    zones = {name: it["OS-EXT-AZ:availability_zone"] for name, it in servers.items()}
    assert list(servers) == ["app-1", "web-1", "web-2", "worker-1", "worker-2"]

    userdata = load(FOLDER / "heat/original.yaml")["resources"]["config"]["properties"]["UserData"]
    for name in ("web-1", "web-2"):
        assert (base64.b64decode(servers[name]["OS-EXT-SRV-ATTR:user_data"]).decode(), zones[name]) == (userdata, "az1")

    assert list(answering(project)) == ["app-1"]
    nodes = load(FOLDER / "cloudify/original.yaml")["node_templates"]
    (wanted,) = nodes["firewall"]["properties"]["security_group_rules"]
    (firewall,) = project.security_groups()
    (rule,) = (it for it in firewall["security_group_rules"] if it["direction"] == "ingress")
    rule["remote_ip_prefix"] = rule["remote_ip_prefix"] or "0.0.0.0/0"  # the same to Neutron
    assert {key: rule[key] for key in wanted} == wanted
    assert {"name": firewall["name"]} in servers["app-1"]["security_groups"]

    (group,) = project.server_groups()
    assert (group["policy"], set(group["members"])) == ("anti-affinity", {servers[f"worker-{n}"]["id"] for n in (1, 2)})
    assert {zones["worker-1"], zones["worker-2"]} == {"az1", "az2"}
