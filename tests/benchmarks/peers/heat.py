# SPDX-License-Identifier: GPL-3.0-or-later
"""`heat.py SIZE IMAGE BATCH [--verify]`: create or update a stack with an AutoScalingGroup. Size 0 deletes it."""

import json
import sys
import time
from typing import Any

import openstack

MEMBER = {
    "heat_template_version": "2021-04-16",
    "parameters": {"image": {"type": "string"}},
    "resources": {
        "port": {"type": "OS::Neutron::Port", "properties": {"network": "private"}},
        "server": {
            "type": "OS::Nova::Server",
            "properties": {
                "image": {"get_param": "image"},
                "flavor": "m1.tiny",
                "networks": [{"port": {"get_resource": "port"}}],
            },
        },
        "address": {
            "type": "OS::Neutron::FloatingIP",
            "properties": {"floating_network": "public", "port_id": {"get_resource": "port"}},
        },
    },
}


def main(size: int, image: str, batch: int) -> None:
    heat: Any = openstack.connect(app_name="peer").orchestration
    group = {
        "min_size": 0,
        "max_size": 1000,
        "desired_capacity": {"get_param": "size"},
        "resource": {"type": "member.yaml", "properties": {"image": image}},
        "rolling_updates": {"min_in_service": 0, "max_batch_size": batch},
    }
    template = {
        "heat_template_version": "2021-04-16",
        "parameters": {"size": {"type": "number"}},
        "resources": {"group": {"type": "OS::Heat::AutoScalingGroup", "properties": group}},
    }
    body = {
        "template": template,
        "files": {"member.yaml": json.dumps(MEMBER)},
        "parameters": {"size": size},
        "timeout_mins": 10,
    }

    def stack() -> Any:
        return next(iter(heat.get("/stacks", params={"name": "web"}).json()["stacks"]), None)

    before = stack()
    if before is None:
        heat.post("/stacks", json={**body, "stack_name": "web"}).raise_for_status()
    elif size:
        # `converge` makes Heat compare with the real resources. It is asked for only when nothing else changes.
        heat.put(f"/stacks/web/{before['id']}", json={**body, "converge": "--verify" in sys.argv}).raise_for_status()
    else:
        heat.delete(f"/stacks/web/{before['id']}").raise_for_status()
    while True:
        time.sleep(1)
        now = stack()
        if now is None:
            return
        begun = not before or any(now[key] != before[key] for key in ("stack_status", "updated_time"))
        if begun and not now["stack_status"].endswith("IN_PROGRESS"):
            sys.exit(now["stack_status_reason"] if now["stack_status"].endswith("FAILED") else 0)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
