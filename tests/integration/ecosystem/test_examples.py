# SPDX-License-Identifier: GPL-3.0-or-later
"""Each module's EXAMPLES run in check mode, and return what its RETURN says."""

import pytest
import yaml

from tests.integration.ecosystem.support import SPEC
from tests.unit.collection.support import MODULES, documentation

TYPES = {"str": str, "int": int, "float": (int, float), "bool": bool, "dict": dict, "list": list}
ANSIBLE_KEYS = {"changed", "failed", "failed_when_result", "invocation", "msg", "warnings", "exception"}
DISK = {"name": "data", "size": 1}
PARTLY_LISTED = {"scaling_group", "scaling_groups", "hosts"}
"""Their descriptions refer to the options, or to another module, for the other keys."""


def mismatches(returned, documented, path):
    if path.rpartition(".")[2] not in PARTLY_LISTED or "." not in path:
        yield from (f"{path}.{key} is not documented" for key in returned if key not in documented)
    for key, entry in documented.items():
        value = returned.get(key)
        if key not in returned:
            yield from [f"{path}.{key} is not returned"] * (not entry.get("returned", "").startswith("with "))
        elif value is not None and not isinstance(value, TYPES[entry["type"]]):
            yield f"{path}.{key} is no {entry['type']}"
        elif value is not None:
            for item in value if entry["type"] == "list" else [value]:
                if not isinstance(item, TYPES[entry.get("elements", entry["type"])]):
                    yield f"{path}.{key} holds {item!r}"
                elif "contains" in entry:
                    yield from mismatches(item, entry["contains"], f"{path}.{key}")


@pytest.mark.more
def test_examples_and_return_values(project):
    # A drain looks a name up in every project, and other tests have a `db-1` too.
    database = f"db-{project.name}"
    texts = {name: documentation()[name]["examples"] for name in MODULES}
    texts |= {name: it.replace("db-1", database) for name, it in texts.items() if not name.startswith("scaling_")}
    examples = [(name, task) for name, text in texts.items() for task in yaml.safe_load(text)]
    project.module("launch_config", name="web", **SPEC)
    first = next(task for name, task in examples if name == "scaling_group")
    project.module("scaling_group", **first["flotilla.openstack.scaling_group"])
    project.module("scaling_group", name="db", initial_capacity=1, launch_spec={**SPEC, "data_volumes": [DISK]})
    project.boot(database, "compute1", project.server_group("db", "affinity"), network=False)

    with project.recording() as log:
        results = project.play(*(task for _, task in examples), role="admin", check=True)
    assert log.writes == []

    problems = []
    for (name, task), result in zip(examples, results, strict=True):
        # Hosts and "every project" take in the servers of other tests, which a plan may have to refuse to move.
        options = task.get(f"flotilla.openstack.{name}") or {}
        shared = name.startswith("host_") or options.get("all_projects") or "placements" in options
        # What is to be adopted is not in this project. That it is missed shows that the options were understood.
        if result["failed"] and any(it in result["msg"] for it in ("name or id 'old-web-a'", "lists no Heat")):
            continue
        if result["failed"] and not (shared and (result.get("blocked") or result.get("batches"))):
            problems.append(f"{task['name']}: {result['msg']}")
        elif f"flotilla.openstack.{name}" in task:
            returned = {key: value for key, value in result.items() if key not in ANSIBLE_KEYS}
            if result["failed"]:
                del returned["code"]
            problems += mismatches(returned, documentation()[name]["return"], name)
    assert not problems, "\n".join(sorted(set(problems)))
