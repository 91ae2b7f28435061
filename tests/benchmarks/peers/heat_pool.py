# SPDX-License-Identifier: GPL-3.0-or-later
"""An AutoScalingGroup whose servers are members of an Octavia pool."""

import json
import time
from typing import Any


def member(pool: str, image: str, drain_seconds: int, join_seconds: int) -> dict[str, Any]:
    """The resources are named after the image, so that Heat makes the new ones before it deletes the old.

    With fixed names it would rebuild the server, or take its port away, while the server is in the pool.
    """
    server, drain = f"server-{image}", f"drain-{image}"
    booted = {"image": image, "flavor": "m1.tiny", "networks": [{"network": "private"}]}
    joined = {"pool": pool, "address": {"get_attr": [server, "networks", "private", 0]}, "protocol_port": 8080}
    pool_member: dict[str, Any] = {"type": "OS::Octavia::PoolMember", "properties": joined}
    resources = {server: {"type": "OS::Nova::Server", "properties": booted}, f"member-{image}": pool_member}
    if drain_seconds:  # Heat deletes in the reverse order of the dependencies
        delay = {"actions": ["DELETE"], "min_wait": drain_seconds}
        resources[drain] = {"type": "OS::Heat::Delay", "properties": delay, "depends_on": server}
        pool_member["depends_on"] = drain
    if join_seconds:  # in place of a role, and of the signal that it has ended
        delay = {"actions": ["CREATE"], "min_wait": join_seconds}
        resources["role"] = {"type": "OS::Heat::Delay", "properties": delay, "depends_on": server}
        pool_member["depends_on"] = ["role", *[drain] * bool(drain_seconds)]
    return {"heat_template_version": "2021-04-16", "resources": resources}


def apply(heat: Any, size: int, pool: str, image: str, drain_seconds: int = 0, join_seconds: int = 0) -> str:
    """Create or update the stack, and return the status in which it ends."""
    group = {
        "min_size": 0,
        "max_size": 1000,
        "desired_capacity": size,
        "resource": {"type": f"{image}.yaml"},
        "rolling_updates": {"min_in_service": max(size - 1, 0), "max_batch_size": 1},
    }
    resources = {"group": {"type": "OS::Heat::AutoScalingGroup", "properties": group}}
    body = {
        "template": {"heat_template_version": "2021-04-16", "resources": resources},
        "files": {f"{image}.yaml": json.dumps(member(pool, image, drain_seconds, join_seconds))},
        "timeout_mins": 15,
        "disable_rollback": False,
    }

    def stack() -> Any:
        return next(iter(heat.get("/stacks", params={"name": "web"}).json()["stacks"]), None)

    before = stack()
    if before is None:
        heat.post("/stacks", json={**body, "stack_name": "web"}).raise_for_status()
    else:
        heat.put(f"/stacks/web/{before['id']}", json=body).raise_for_status()
    while True:
        time.sleep(1)
        now = stack()
        begun = not before or any(now[key] != before[key] for key in ("stack_status", "updated_time"))
        # A failed update shows for a moment before its rollback begins.
        if begun and not now["stack_status"].endswith(("IN_PROGRESS", "UPDATE_FAILED")):
            return str(now["stack_status"])
