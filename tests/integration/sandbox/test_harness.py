# SPDX-License-Identifier: GPL-3.0-or-later
"""The `project` fixture."""

import pytest

from tests.harness.project import temporary_project
from tests.sandbox.client import ApiError


def test_a_project_is_purged_whole(sandbox, tmp_path):
    with temporary_project(sandbox, tmp_path) as project:
        member = project.client()
        server = project.boot("web", group=project.server_group("web", "anti-affinity"))
        member.call("POST", "nova", f"/servers/{server['id']}/action", {"lock": None})
        project.conn.block_storage.create_volume(size=1, volume_type="fast")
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
