# SPDX-License-Identifier: GPL-3.0-or-later
"""The `project` fixture."""

from contextlib import closing

import pytest

from tests.harness.project import temporary_project
from tests.harness.spares import Spares
from tests.sandbox import request_log
from tests.sandbox.client import ApiError

BYTES = {"Content-Type": "application/octet-stream"}


@pytest.mark.more
def test_a_project_is_purged_whole(sandbox, tmp_path):
    with temporary_project(sandbox, tmp_path) as project:
        member = project.client()
        server = project.boot("web", group=project.server_group("web", "anti-affinity"))
        member.call("POST", "nova", f"/servers/{server['id']}/action", {"lock": None})
        storage = project.conn.block_storage
        volume = storage.wait_for_status(storage.create_volume(size=1, volume_type="fast"), "available", interval=0.2)
        storage.create_snapshot(volume_id=volume.id)
        member.create("neutron", "/security-groups", name="web")
        member.create("neutron", "/ports", network_id=project.network_id)
        public = member.find("neutron", "/networks", name="public")[0]["id"]
        member.create("neutron", "/floatingips", floating_network_id=public)
        for hidden in (True, False):
            member.call("POST", "glance", "/images", {"os_hidden": hidden, "visibility": "private"})
        assert all(project.resources().values())

        project.quota(instances=1, ports=1, volumes=1)
        with pytest.raises(ApiError, match="Quota exceeded for instances"):
            project.boot("one-too-many", network=False)

    assert not any(project.resources().values())
    assert sandbox.api.find("neutron", "/networks", project_id=project.id) == []
    assert sandbox.api.find("keystone", "/projects", name=project.name) == []


def test_a_project_is_handed_on_empty_and_only_if_it_is_otherwise_as_new(sandbox, tmp_path):
    record = {"id": "5f0c2f4e-6c1b-4a53-9d0e-0d7d1f6f2a11", "os_hidden": True, "visibility": "private"}
    record |= {"disk_format": "raw", "container_format": "bare"}
    changes = [
        lambda project: None,
        lambda project: project.quota(ports=5),
        lambda project: project.api.call("PUT", "neutron", f"/subnets/{project.subnet_id}", {"subnet": {"name": "x"}}),
        lambda project: None,
    ]
    given = []
    with closing(Spares()) as spares:
        for change in changes:
            with spares.project(sandbox, tmp_path, router=False) as project:
                assert not any(project.resources().values())
                project.client().call("POST", "glance", "/images", record)
                project.conn.image.put(f"/images/{record['id']}/file", data=b"key", headers=BYTES, raise_exc=True)
                project.client().create("neutron", "/ports", network_id=project.network_id)
                change(project)
                given.append(project.name)

    assert [given.index(name) for name in given] == [0, 0, 2, 3]
    assert [name for name in given if sandbox.api.find("keystone", "/projects", name=name)] == []


def test_a_warm_task_has_its_own_environment_and_only_what_was_packed_for_it(new_project, tmp_path):
    (tmp_path / "look.py").write_text(
        "import os, sys\nfrom ansible.module_utils import basic\n"
        "basic.AnsibleModule({}).exit_json(warm='openstack' in sys.modules, word=os.getenv('WORD'), at=basic.__file__)"
    )
    results = new_project(router=False).play(
        {"look": {}, "environment": {"WORD": "é"}},
        {"look": {}, "vars": {"ansible_pipelining": False}},
        env={"ANSIBLE_LIBRARY": str(tmp_path)},
    )
    assert [(it["warm"], it["word"], ".zip/" in it["at"]) for it in results] == [(True, "é", True), (True, None, True)]


@pytest.mark.more
def test_a_play_gives_each_result_and_a_crash_is_no_clean_failure(new_project, tmp_path):
    project = new_project(router=False)
    (tmp_path / "crash.py").write_text("from ansible.module_utils.basic import AnsibleModule\nAnsibleModule({})\n1 / 0")

    shown, refused = project.play(
        {"ansible.builtin.debug": {"msg": "{{ word }}"}}, {"ansible.builtin.fail": {"msg": "no"}}, vars={"word": "é🚢"}
    )
    assert (shown["msg"], shown["failed"], refused["msg"], refused["failed"]) == ("é🚢", False, "no", True)
    assert project.module("ansible.modules.ping", data="hello")["ping"] == "hello"
    with pytest.raises(AssertionError, match="crashed"):
        project.fail("ansible.legacy.crash", env={"ANSIBLE_LIBRARY": str(tmp_path)})


def test_the_request_log_is_read_in_whole_lines_from_any_offset(tmp_path):
    path = tmp_path / "requests.jsonl"
    for number in range(3):
        request_log.append(path, request_log.Request(number, "nova", "GET", "/", "", 200, "", None, False))
    line = path.stat().st_size // 3
    spans = [(0, None), (line, None), (line - 4, None), (line + 4, None), (4, 3 * line - 4), (4, 8)]

    found = [[it.time for it in request_log.read(path, *span)] for span in spans]

    assert found == [[0, 1, 2], [1, 2], [1, 2], [2], [1], []]
