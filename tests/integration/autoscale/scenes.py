# SPDX-License-Identifier: GPL-3.0-or-later
"""Shorthands for the tests of autoscaling."""

import json

from tests.integration.scaling.support import SPEC

AUTOSCALE = "scaling_group_autoscale"
CPU = {"name": "cpu", "target": 60}


def group(size, *targets, max_size=4, **autoscale):
    """The options of a group `web`. Unless they say otherwise, it waits for nothing."""
    autoscale = {"targets": list(targets or [CPU]), "warmup": 0, "scale_in_after": 0, **autoscale}
    bounds = {"initial_capacity": size, "min_size": 1, "max_size": max_size}
    return {"name": "web", "launch_spec": SPEC, **bounds, "autoscale": autoscale}


def cpu(value):
    return {"group": "web", "values": {"cpu": value}}


def stored(project):
    return json.dumps(project.records())


def warned(result):
    return json.dumps(result.get("warnings", []))
