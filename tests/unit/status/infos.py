# SPDX-License-Identifier: GPL-3.0-or-later
"""Results of scaling_group_info, with the keys that the status reads."""

from datetime import datetime

NOW = datetime.fromisoformat("2030-05-10T12:00:00Z").timestamp()
SICK = {"health": "unhealthy", "serving": False, "why_not_serving": "connection refused"}
UNPROBED = {"health": None, "serving": None, "why_not_serving": "its health check was not run"}
DRIFTED = {
    "drift": ["flavor", "tags"],
    "drift_details": {"flavor": "m1.small -> m1.large", "tags": "shop removed"},
    "flavor": "m1.large",
}
STANDBY = {"serving": False, "meant_to_serve": False, "standby": True, "why_not_serving": "it is on standby"}
LEASE = {"user": "deployer", "host": "ci-7", "since": "2030-05-10T11:55:00Z"}


def kept(kind, name, size=None, created=None):
    return {"type": kind, "id": "an-id", "name": name, "size": size, "created": created}


def member(name, /, **changes):
    return {
        "name": name,
        "status": "ACTIVE",
        "address": f"203.0.113.{name.rpartition('-')[2]}",
        "availability_zone": "az1",
        "image": "5f0c2f4e-6c1b-4a53-9d0e-0d7d1f6f2a11",
        "image_name": "debian",
        "flavor": "m1.small",
        "created": "2030-05-07T09:00:00Z",
        "health": "healthy",
        "health_detail": "",
        "serving": True,
        "why_not_serving": None,
        "meant_to_serve": True,
        "standby": False,
        "pools": [],
        "drift": [],
        "drift_details": {},
        "outdated": False,
        "protected": False,
        "version": 2,
        "launch_config_version": 2,
        **changes,
    }


def activity(**changes):
    return {
        "time": "2030-05-07T08:59:30Z",
        "action": "scale",
        "outcome": "succeeded",
        "user": "deployer",
        "members": [],
        "count": 1,
        "detail": "size 2 to 3",
        "reason": "",
        "message": "",
        **changes,
    }


def group(name, size, odd=None, **changes):
    """`odd` has, by slot, what sets a member apart."""
    members = [member(f"{name}-{slot}", **(odd or {}).get(slot, {})) for slot in range(1, size + 1)]
    return {
        "name": name,
        "state": "present",
        "power": "running",
        "health_check": {"type": "http"},
        "rolled_back": None,
        "desired_capacity": size,
        "min_size": 0,
        "max_size": None,
        "launch_config": None,
        "version": 2,
        "launch_config_version": 2,
        "launch_config_pinned": False,
        "cooldown_remaining": 0,
        "members": members,
        "serving": sum(it["serving"] is True for it in members),
        "trials": [],
        "unfinished": False,
        **dict.fromkeys(("lease", "last_run", "next", "next_reason")),
        "playbooks": [],
        "vacant": [],
        "owed": [],
        "retained": [],
        "history": [],
        **changes,
    }
