# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a flavor and an image ask of a host, read as Nova's scheduler reads them. Pure."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from .model import RESOURCE_CLASSES, Method, Pairs, Resources

_SPEC = re.compile(r"(resources|trait)([\w-]{0,64}):(.+)")
_TRUE = ("1", "t", "true", "on", "y", "yes")


@dataclass(frozen=True, slots=True)
class Demand:
    """A request to Placement. Each entry starts with the suffix of its request group, which is mostly empty."""

    resources: tuple[tuple[str, str, int], ...]
    traits: tuple[tuple[str, str], ...]  # a forbidden one starts with "!"
    group_policy: str

    def totals(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for _group, name, amount in self.resources:
            found[name] += amount
        return found

    def query(self) -> dict[str, str]:
        lists: dict[str, list[str]] = {}
        for group, name, amount in self.resources:
            lists.setdefault(f"resources{group}", []).append(f"{name}:{amount}")
        for group, trait in self.traits:
            lists.setdefault(f"required{group}", []).append(trait)
        policy = {"group_policy": self.group_policy} if any(entry[0] for entry in self.resources) else {}
        return {key: ",".join(values) for key, values in lists.items()} | policy


def devices(specs: Pairs) -> Counter[str]:
    """What a flavor takes of the resource classes that not every server uses."""
    found: Counter[str] = Counter()
    for (_group, name), amount in _resources(dict(specs)).items():
        if name not in RESOURCE_CLASSES and amount:
            found[name] += amount
    return found


def demand(size: Resources, specs: Pairs, image: Mapping[str, str]) -> Demand:
    flavor = dict(specs)
    resources = _resources(flavor)
    grouped = {name for group, name in resources if group}
    resources |= {
        ("", name): amount for name, amount in zip(RESOURCE_CLASSES, size, strict=False) if name not in grouped
    }
    traits = {
        (match[2], "!" * (value == "forbidden") + match[3])
        for key, value in (*specs, *image.items())
        if (match := _SPEC.fullmatch(key)) and match[1] == "trait" and value in ("required", "forbidden")
    }
    if version := _setting("tpm_version", flavor, image):
        traits.add(("", f"COMPUTE_SECURITY_TPM_{version.replace('.', '_')}"))
    threads = {"isolate": "!HW_CPU_HYPERTHREADING", "require": "HW_CPU_HYPERTHREADING"}
    if trait := threads.get(_setting("cpu_thread_policy", flavor, image)):
        traits.add(("", trait))
    return Demand(
        tuple(sorted((*key, amount) for key, amount in resources.items() if amount)),
        tuple(sorted(traits)),
        flavor.get("group_policy", "none"),
    )


def barred(specs: Pairs, image: Mapping[str, str]) -> tuple[tuple[Method, str], ...]:
    """The methods that Nova's API refuses, each with the device that is the cause."""
    flavor = dict(specs)
    found: dict[Method, str] = {}
    if _setting("tpm_version", flavor, image):
        live = () if flavor.get("hw:tpm_secret_security") in ("host", "deployment") else (Method.LIVE,)
        found |= dict.fromkeys((Method.SHELVE, Method.EVACUATE, *live), "a vTPM")
    if _setting("mem_encryption", flavor, image).lower() in _TRUE:
        found[Method.LIVE] = "encrypted memory"
    if flavor.get("accel:device_profile"):
        found |= dict.fromkeys((Method.LIVE, Method.COLD, Method.RESIZE), "an accelerator")
    return tuple(found.items())


def aggregate_objection(specs: Pairs, traits: set[str], project: str, metadata: list[Mapping[str, str]]) -> str:
    """Why the scheduler's aggregate filters, if they are on, refuse a host whose aggregates have this metadata."""
    values: dict[str, set[str]] = {}
    for key, value in (item for aggregate in metadata for item in aggregate.items()):
        name = "filter_tenant_id" if key.startswith("filter_tenant_id") else key
        values.setdefault(name, set()).update(word.strip() for word in value.split(","))
    if project not in values.get("filter_tenant_id", {project}):
        return "filter_tenant_id reserves for other projects"
    for key, allowed in values.items():
        if key.startswith("trait:") and "required" in allowed and key.removeprefix("trait:") not in traits:
            return f"an aggregate with {key} isolates"
    for key, wanted in specs:
        scope, _colon, name = key.partition(":")
        if scope == "aggregate_instance_extra_specs" and wanted not in values.get(name, ()):
            return f"its flavor needs an aggregate with {name}={wanted}, which rules out"
    return ""


def _resources(flavor: Mapping[str, str]) -> dict[tuple[str, str], int]:
    found = {
        (match[2], match[3]): int(value)
        for key, value in flavor.items()
        if (match := _SPEC.fullmatch(key)) and match[1] == "resources" and value.isdecimal()
    }
    for label in filter(None, map(str.strip, flavor.get("hw:pmem", "").split(","))):
        key = ("", "CUSTOM_PMEM_NAMESPACE_" + re.sub("[^0-9A-Z]+", "_", label.upper()))
        found[key] = found.get(key, 0) + 1
    return found


def _setting(name: str, flavor: Mapping[str, str], image: Mapping[str, str]) -> str:
    return flavor.get(f"hw:{name}") or image.get(f"hw_{name}") or ""
