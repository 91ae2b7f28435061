# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/shop, by the commands of its README and of docs/tenants/day-two.md."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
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
VAULT, NETWORK, CHECK, DEPLOY, SCALE, BAD, TEARDOWN, NETWORK_TEARDOWN = COMMANDS
RECIPES = {
    section.partition("\n")[0]: re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    for section in (REPOSITORY / "docs/tenants/day-two.md").read_text().split("\n## ")[1:]
}
"""The blocks of code under each heading."""
REQUEST_SECONDS = 0.5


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


def merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), it) for key, it in new.items()}


class Shop:
    """A user's copy of the example, and one stage's project, which has not even a network."""

    def __init__(self, project, stage, collections):
        self.project, self.stage = project, stage
        self.folder = shutil.copytree(EXAMPLE, project.folder / "shop")
        project.api.delete("neutron", f"/networks/{project.network_id}")
        key = execute("ssh-keygen", "-y", "-f", Layout().ssh_key).stdout
        project.client().create("nova", "/os-keypairs", name="ops", public_key=key)
        project.faults(request_seconds=REQUEST_SECONDS)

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
        shell = ["sh", "-ec", command.replace("staging", self.stage)]
        outcome = PlaybookProcess(shell, env=env, cwd=self.folder, folder=folder).result()
        assert bool(outcome.rc) == fails, outcome.output
        self.printed += outcome.output + json.dumps([outcome.tasks, outcome.stats])
        return outcome

    def add(self, *snippets):
        """Each one's keys, to the file that its first line names."""
        for snippet in snippets:
            path = self.folder / snippet.split()[1].replace("staging", self.stage)
            keys = merged(load(path), yaml.safe_load(snippet))
            path.write_text(yaml.safe_dump(keys, sort_keys=False, default_flow_style=None))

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

    def data_volume(self, name):
        server = ids(self.project)[name]
        (volume,) = (it for it in self.project.volumes() if server in [to["server_id"] for to in it["attachments"]])
        return volume

    def entries(self):
        (pool,) = self.find("octavia", "/pools")
        return {it["name"]: it for it in self.find("octavia", f"/pools/{pool['id']}/members")}

    def answering(self):
        """The members that a client's next requests reach."""
        with self.client() as client:
            wait_until(lambda: client.sent >= 40, what="the answers")
        return {it.name for it in client.outcomes}

    @contextmanager
    def watching_logins(self):
        """The passwords that some member uses and those that every database accepts, for the length of the block."""
        homes = {name: self.project.home(it) for name, it in ids(self.project).items()}
        seen, over = [], threading.Event()

        def passwords(file, *tiers):
            files = (home / file for name, home in homes.items() if name.startswith(tiers))
            return [set(it.read_text().split()[-1].partition("=")[2].split(",")) for it in files]

        def look():
            used, accepted = passwords("shop.env", "web", "worker"), passwords("db.env", "db")
            seen.append((set.union(*used), set.intersection(*accepted)))

        def watch():
            while not over.wait(0.1):
                look()

        look()
        with ThreadPoolExecutor(1) as pool:
            watching = pool.submit(watch)
            try:
                yield seen
            finally:
                over.set()
        watching.result()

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


def release(shop):
    (commands,) = RECIPES["Release"]
    with shop.losing_nothing("1.0", "1.1"):
        shop.run(commands)
    assert {*shop.releases("web"), *shop.releases("worker")} == {"1.1"}


def undo(shop):
    (commands,) = RECIPES["Undo"]
    with shop.losing_nothing("1.1", "1.0"):
        shop.run(commands)
    assert {*shop.releases("web"), *shop.releases("worker")} == {"1.0"}
    assert shop.run(DEPLOY).changed == []


def patch(shop):
    (commands,) = RECIPES["Patch"]
    with shop.losing_nothing("1.0"):
        shop.run(commands)
    for tier in ("web", "db"):
        turns = {}
        for name in shop.fixed_ips(tier):
            assert len(shop.file(name, "patches")) == 1
            done = shop.project.api.call("GET", "nova", f"/servers/{ids(shop.project)[name]}/os-instance-actions")
            times = {it["action"]: it["start_time"] for it in done["instanceActions"]}
            turns[times["stop"]] = turns[times["start"]] = name
        order = [turns[it] for it in sorted(turns)]
        assert order[::2] == order[1::2], "one at a time"
    assert order[-1] == "db-1"


def rotate_a_secret(shop):
    both, only_the_new = RECIPES["Rotate a secret"]
    old, new = shop.password, "the-next-password"
    with shop.losing_nothing("1.0"), shop.watching_logins() as seen:
        shop.env["EDITOR"] = f"sed -i -e s/vault_db/vault_former_db/ -e '1i vault_db_password: {new}'"
        shop.run(both)
        shop.env["EDITOR"] = "sed -i /vault_former_db_password/d"
        shop.run(only_the_new)
    assert [(used, accepted) for used, accepted in seen if not used <= accepted] == []
    assert ({old, new}, {old, new}) in seen and (seen[0], seen[-1]) == (({old}, {old}), ({new}, {new}))
    assert new not in shop.printed


def back_up_and_restore(shop):
    """The sandbox's volumes hold no data, so this looks at what each was made from."""
    back_up, restore = RECIPES["Back up and restore"]
    project, addresses_before = shop.project, shop.fixed_ips("db")
    before = {name: shop.data_volume(name)["id"] for name in addresses_before}
    shop.run(back_up)
    snapshots = {it["volume_id"]: it["id"] for it in project.snapshots()}
    assert snapshots.keys() == set(before.values())

    shop.run(restore)
    for name, former in before.items():
        volume = shop.data_volume(name)
        assert volume["snapshot_id"] == snapshots[former]
        assert shop.file(name, "db.env")[0].endswith(volume["id"][:20])
    assert set(before.values()) < {it["id"] for it in project.volumes()}
    assert shop.fixed_ips("db") == addresses_before


def blue_and_green(shop):
    *snippets, build, switch = RECIPES["Blue and green"]
    shop.add(*snippets)
    with shop.client() as client:
        shop.run(build)
    assert (client.lost, {it.page for it in client.outcomes}) == ([], {"<h1>Shop 1.0</h1>"})
    assert set(shop.releases("green")) == {"1.1"} and shop.ways_in("green-1") == shop.ways_in("web-1")

    shop.project.faults(request_seconds=REQUEST_SECONDS, sick="^green-1$")
    wait_until(lambda: shop.entries()["green-1"]["operating_status"] == "ERROR", what="the monitor to notice")
    shop.run(switch, fails=True)
    assert {name for name, it in shop.entries().items() if it["weight"]} == shop.fixed_ips("web").keys()
    shop.project.faults(request_seconds=REQUEST_SECONDS)
    wait_until(lambda: shop.entries()["green-1"]["operating_status"] != "ERROR", what="the monitor to notice")

    for tier, commands in (("green", switch), ("web", switch.replace("to=green from=web", "to=web from=green"))):
        with shop.client() as client:
            shop.run(commands)
        assert (client.lost, shop.answering()) == ([], shop.fixed_ips(tier).keys())
    assert shop.run(DEPLOY).changed == []


def scale_ahead(shop):
    snippet, commands = RECIPES["Scale ahead"]
    project, members = shop.project, shop.fixed_ips("web").keys()

    def with_the_sale(begins_in_days):
        begins, ends = (datetime.now(UTC) + timedelta(days=begins_in_days + it) for it in (0, 4))
        shop.add(snippet.replace("2027-11-26", f"{begins:%F}").replace("2027-11-29", f"{ends:%F}"))
        with shop.client() as client:
            shop.run(commands)
        assert client.lost == []
        return {it["name"]: it["id"] for it in project.servers() if it["status"] == "SHUTOFF"}

    warm = with_the_sale(10)
    assert (len(warm), shop.answering()) == (2, members)
    refilled = with_the_sale(-2)
    assert (len(refilled), shop.answering()) == (2, members | warm.keys())
    assert warm.items() <= ids(project).items()
    with_the_sale(-10)
    assert shop.answering() == members


FOLLOWED = (release, undo, patch, rotate_a_secret, back_up_and_restore, blue_and_green, scale_ahead)


def test_every_recipe_of_the_page_is_followed():
    assert list(RECIPES) == [it.__name__.replace("_", " ").capitalize() for it in FOLLOWED]


@pytest.mark.more
def test_a_good_and_a_bad_release_lose_no_request_and_a_backup_is_restored(new_project, collections):
    """Field reports 162, 165 and 170. The other recipes would take too long here, and run in the next test."""
    shop = Shop(new_project(router=False), "staging", collections)
    shop.run(NETWORK)
    shop.run(DEPLOY)
    assert sorted(ids(shop.project)) == ["bastion-1", "db-1", "web-1", "web-2", "worker-1"]
    assert (shop.releases("web"), shop.releases("worker")) == (["1.0", "1.0"], ["1.0"])
    assert list(addresses(shop.project)) == ["bastion-1"]
    assert shop.ways_in("db-1") == {(SSH_PORT, "bastion"), (5432, "web"), (5432, "worker")}

    release(shop)

    with shop.losing_nothing("1.1"):
        outcome = shop.run(BAD, fails=True)
    assert outcome.stats["scaled_services"]["web"]["scaling_group"]["rolled_back"], outcome
    assert (shop.releases("web"), shop.releases("worker")) == (["1.1", "1.1"], ["1.1"])
    tried = [name for name, it in ids(shop.project).items() if (shop.project.home(it) / "releases/1.2").exists()]
    assert tried in (["web-1"], ["web-2"])

    back_up_and_restore(shop)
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
    assert shop.file("db-2", "db.env")[1] == f"PASSWORDS={shop.password}"

    shop.run(SCALE)
    assert shop.releases("worker") == ["1.0"] * 3
    with shop.losing_nothing("1.0"):
        shop.run(BAD.replace("1.2", "9.9"), fails=True)  # the role itself fails, since there is no such release

    for recipe in FOLLOWED:
        recipe(shop)
    assert shop.password not in shop.printed + json.dumps([project.records(), project.servers()])

    with shop.client() as client:  # which does notice a restart that nobody has drained for
        shop.run("ansible -i staging web -m systemd_service -a 'name=shop state=restarted'")
    assert client.lost

    shop.run(TEARDOWN)
    assert (project.home(servers["worker-1"]) / ".service/stopped").exists()
    shop.run(NETWORK_TEARDOWN)
    assert (counts(project), project.records()[0]["flotilla_kind"]) == ({"records": 1}, "key")  # the project's own
    assert shop.find("neutron", "/networks") + shop.find("neutron", "/routers") + shop.find("octavia", "/pools") == []
