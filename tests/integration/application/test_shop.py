# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/shop, by the commands of its README."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from tests.harness.balancers import LISTENER_PORT
from tests.harness.load import Load
from tests.harness.results import PlaybookProcess
from tests.harness.runner import BIN, COLLECTIONS_PATH
from tests.harness.waiting import wait_until
from tests.integration.scaling.support import addresses, counts, ids
from tests.sandbox.layout import REPOSITORY, Layout
from tests.sandbox.settings import SSH_PORT
from tests.unit.collection.support import EXAMPLES, execute, load

pytestmark = pytest.mark.traffic

EXAMPLE = EXAMPLES / "shop"
README = (EXAMPLE / "README.md").read_text()
COMMANDS = [it.split("  #")[0].strip() for it in re.findall(r"^(?:ansible-playbook|echo) .*$", README, re.MULTILINE)]
VAULT, NETWORK, CHECK, DEPLOY, GOOD, SCALE, UNDO, BAD, TEARDOWN, NETWORK_TEARDOWN = COMMANDS


@pytest.fixture(scope="module")
def collections(tmp_path_factory):
    """openstack.cloud, out of PyPI's package `ansible`, since a test cannot count on Galaxy."""
    package, folder = tmp_path_factory.mktemp("ansible"), tmp_path_factory.mktemp("collections")
    options = ("--no-deps", "--python", sys.executable, "--python-version", "3.13", "--target", package)
    install = (BIN / "uv", "pip", "install", *options, "--requirement", REPOSITORY / "requirements/peers.txt")
    if subprocess.run([*install, "--offline"], capture_output=True, check=False).returncode:  # not in uv's cache yet
        execute(*install)
    shutil.copytree(package / "ansible_collections/openstack", folder / "ansible_collections/openstack")
    shutil.rmtree(package)
    found = json.loads((folder / "ansible_collections/openstack/cloud/MANIFEST.json").read_text())["collection_info"]
    assert load(EXAMPLE / "requirements.yml")["collections"] == [
        {"name": "openstack.cloud", "version": found["version"]}
    ]
    assert f"| {found['version']} |" in README
    return folder


class Shop:
    """A user's copy of the example, and one stage's project, which has not even a network."""

    def __init__(self, project, stage, collections):
        self.project, self.stage = project, stage
        self.folder = shutil.copytree(EXAMPLE, project.folder / "shop")
        project.api.delete("neutron", f"/networks/{project.network_id}")
        key = execute("ssh-keygen", "-y", "-f", Layout().ssh_key).stdout
        project.client().create("nova", "/os-keypairs", name="ops", public_key=key)
        project.faults(request_seconds=0.5)

        settings = self.folder / "group_vars/all/settings.yml"
        ours = {"image": "cirros", "flavor": "m1.tiny", "ansible_port": SSH_PORT, "admin_cidr": "127.0.0.1/32"}
        ours |= {"cidr": project.cidr, "dhcp": False, "shop_port": LISTENER_PORT}
        ours |= {"longest_request": "2s", "longest_start": "15s"}
        assert ours.keys() <= load(settings).keys()
        settings.write_text(yaml.safe_dump(load(settings) | ours))

        clouds, password = project.folder / "stages.yaml", project.folder / "vault-password"
        clouds.write_text(yaml.safe_dump({"clouds": {stage: {"auth": project.auth()}}}))
        password.write_text("of the vault")
        self.env = project.warm_env() | {
            "OS_CLIENT_CONFIG_FILE": str(clouds),
            "ANSIBLE_VAULT_PASSWORD_FILE": str(password),
            "ANSIBLE_COLLECTIONS_PATH": f"{COLLECTIONS_PATH}:{collections}",
        }
        self.env["ANSIBLE_CALLBACK_PLUGINS"] += f":{REPOSITORY}/tests/harness/callback_plugins"
        self.printed = ""
        self.run(VAULT)
        vault = execute(
            BIN / "ansible-vault", "view", f"{stage}/group_vars/all/vault.yml", env=self.env, cwd=self.folder
        )
        self.password = yaml.safe_load(vault.stdout)["vault_db_password"]

    def run(self, command, fails=False):
        __tracebackhide__ = True
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=self.project.folder))
        env = self.env | {"HARNESS_RESULTS": str(folder / "results")}
        shell = ["sh", "-c", command.replace("staging", self.stage)]
        outcome = PlaybookProcess(shell, env=env, cwd=self.folder, folder=folder).result()
        assert bool(outcome.rc) == fails, outcome.output
        self.printed += outcome.output + json.dumps([outcome.tasks, outcome.stats])
        return outcome

    def find(self, service, path):
        return self.project.api.find(service, path, project_id=self.project.id)

    def fixed_ips(self, tier):
        servers = (it for it in self.project.servers() if it["name"].startswith(f"{tier}-"))
        return {it["name"]: it["addresses"]["shop"][0]["addr"] for it in servers}

    def releases(self, tier):
        """What each member's service answers with, which has to be what is installed there."""
        found, servers = [], ids(self.project)
        for name, address in self.fixed_ips(tier).items():
            installed = (self.project.home(servers[name]) / "www").readlink().name
            assert (self.project.guest(address) or {}).get("page") == f"<h1>Shop {installed}</h1>", name
            found.append(installed)
        return found

    def file(self, name, path):
        return (self.project.home(ids(self.project)[name]) / path).read_text().splitlines()

    def client(self):
        (balancer,) = self.find("octavia", "/loadbalancers")
        return Load(balancer["vip_address"], LISTENER_PORT, rate=20)

    @contextmanager
    def losing_nothing(self, *releases):
        """Under a client's load, whose answers come from just these releases. Every web server serves at the end."""
        servers = ids(self.project)
        web = {servers[name] for name in self.fixed_ips("web")}
        with self.client() as client:
            yield
            count = client.sent
            wait_until(lambda: {it.server_id for it in client.outcomes[count:]} >= web, what="every member to serve")
        assert client.lost == []
        assert {it.page for it in client.outcomes} == {f"<h1>Shop {it}</h1>" for it in releases}
        assert ids(self.project) == servers

    def ways_in(self, name):
        """The port and the source of each ingress rule that applies to a server."""
        (port,) = (it for it in self.project.ports() if it["device_id"] == ids(self.project)[name])
        tiers = {it["id"]: it["name"].removeprefix("flotilla-") for it in self.find("neutron", "/security-groups")}
        rules = self.find("neutron", "/security-group-rules")
        return {
            (it["port_range_min"], it["remote_ip_prefix"] or tiers.get(it["remote_group_id"]))
            for it in rules
            if it["security_group_id"] in port["security_groups"] and it["direction"] == "ingress"
        }


def test_the_description_is_short():
    assert len((EXAMPLE / "group_vars/all/tiers.yml").read_text().splitlines()) <= 50


@pytest.mark.more
def test_a_good_and_a_bad_release_lose_no_request(new_project, collections):
    """Field reports 162, 165 and 170."""
    shop = Shop(new_project(router=False), "staging", collections)
    shop.run(NETWORK)
    shop.run(DEPLOY)
    assert sorted(ids(shop.project)) == ["bastion-1", "db-1", "web-1", "web-2", "worker-1"]
    assert (shop.releases("web"), shop.releases("worker")) == (["1.0", "1.0"], ["1.0"])
    assert list(addresses(shop.project)) == ["bastion-1"]
    assert shop.ways_in("db-1") == {(SSH_PORT, "bastion"), (5432, "web"), (5432, "worker")}

    with shop.losing_nothing("1.0", "1.1"):
        shop.run(GOOD)
    assert (shop.releases("web"), shop.releases("worker")) == (["1.1", "1.1"], ["1.1"])

    with shop.losing_nothing("1.1"):
        outcome = shop.run(BAD, fails=True)
    assert outcome.stats["scaled_services"]["web"]["scaling_group"]["rolled_back"], outcome
    assert (shop.releases("web"), shop.releases("worker")) == (["1.1", "1.1"], ["1.1"])
    tried = [name for name, it in ids(shop.project).items() if (shop.project.home(it) / "releases/1.2").exists()]
    assert tried in (["web-1"], ["web-2"])
    assert shop.password not in shop.printed


@pytest.mark.soak
def test_production_from_an_empty_project_and_back(new_project, collections):
    """Field reports 162 and 164."""
    shop = Shop(new_project(router=False), "production", collections)
    project = shop.project
    shop.run(NETWORK)
    assert shop.run(NETWORK).changed == []

    with project.recording() as log:
        plan = shop.run(CHECK).stats["scaled_service"]
    assert log.writes == []
    shop.run(DEPLOY)
    servers = ids(project)
    assert len(servers) == 8
    assert sorted(it["target"] for it in plan["plan"] if it["action"] == "create_server") == sorted(servers)
    assert shop.run(DEPLOY).changed == []
    databases = ",".join(sorted(shop.fixed_ips("db").values()))
    assert shop.file("web-3", "shop.env") == [
        "STAGE=production",
        f"DB_HOSTS={databases}",
        f"DB_PASSWORD={shop.password}",
    ]
    assert shop.file("db-2", "db.env")[1] == f"PASSWORD={shop.password}"

    with shop.losing_nothing("1.0", "1.1"):
        shop.run(GOOD)
    shop.run(SCALE)
    assert (shop.releases("web"), shop.releases("worker")) == (["1.1"] * 3, ["1.1"] * 3)

    with shop.losing_nothing("1.1", "1.0"):
        shop.run(UNDO)
    with shop.losing_nothing("1.0"):
        shop.run(BAD, fails=True)
        shop.run(BAD.replace("1.2", "9.9"), fails=True)  # the role itself fails, since there is no such release
    assert (shop.releases("web"), shop.releases("worker")) == (["1.0"] * 3, ["1.1"] * 3)
    assert shop.password not in shop.printed + json.dumps([project.records(), project.servers()])

    with shop.client() as client:  # which does notice a restart that nobody has drained for
        shop.run("ansible -i staging web -m systemd_service -a 'name=shop state=restarted'")
    assert client.lost

    shop.run(TEARDOWN)
    assert (project.home(servers["worker-1"]) / ".service/stopped").exists()
    shop.run(NETWORK_TEARDOWN)
    assert (counts(project), project.records()[0]["flotilla_kind"]) == ({"records": 1}, "key")  # the project's own
    assert shop.find("neutron", "/networks") + shop.find("neutron", "/routers") + shop.find("octavia", "/pools") == []
