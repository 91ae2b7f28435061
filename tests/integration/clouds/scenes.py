# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of other clouds share."""

import sqlite3
from contextlib import closing

from tests.integration.scaling.support import SPEC


def web(size, spec=SPEC, **options):
    return {"name": "web", "launch_spec": spec, "desired_capacity": size, **options}


def assert_empty(project):
    assert {kind: ids for kind, ids in project.resources().items() if ids} == {}


def inventory(project, **options):
    """The playbook's result, whose `stats` have the hosts."""
    source = project.folder / "members.flotilla.yml"
    source.write_text("plugin: flotilla.openstack.members\n")
    play = project.folder / "hosts.yml"
    play.write_text(
        "- {hosts: localhost, gather_facts: false, tasks: [set_stats: {data: {hosts: '{{ groups.all | sort }}'}}]}"
    )
    return project.playbook(play, args=["--inventory", source], **options)


def execute(sandbox, database, statement, *values):
    with closing(sqlite3.connect(sandbox.layout.database(database), timeout=60)) as connection, connection:
        return connection.execute(statement, values).fetchall()
