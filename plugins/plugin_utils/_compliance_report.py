# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""An audit as rows for people to read, and as a text table."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ..module_utils._placement.model import is_host_id
from ._wording import Json, aligned, counted, natural

HARD, UNVERIFIED, SOFT, OK = VERDICTS = ("BREACH", "unverified", "soft breach", "ok")
AILING = ("ERROR", "UNKNOWN")
_SHOWN_HOSTS = 6


@dataclass(frozen=True)
class Row:
    group: Json
    violations: list[Json]
    label: str  # the name, with the start of the id where another group shares it

    @property
    def verdict(self) -> str:
        if self.violations:
            return HARD if self.violations[0]["severity"] == "hard" else SOFT
        return OK if self.group["compliant"] else UNVERIFIED

    @property
    def policy(self) -> str:
        limit = self.group["max_server_per_host"] or 1
        return str(self.group["policy"]) + (f" ({limit} per host)" if limit > 1 else "")


def rows(audit: Json) -> list[Row]:
    """Worst first."""
    found: dict[str, list[Json]] = {}
    for violation in audit["violations"]:
        found.setdefault(violation["server_group"], []).append(violation)
    names = Counter(group["name"] for group in audit["server_groups"])
    made = [
        Row(g, found.get(g["id"], []), g["name"] + (f" [{g['id'][:8]}]" if names[g["name"]] > 1 else ""))
        for g in audit["server_groups"]
    ]
    return sorted(made, key=lambda row: (VERDICTS.index(row.verdict), natural(row.label)))


def summary(made: list[Row]) -> str:
    counts = Counter(row.verdict for row in made)
    unverified = f", {counts[UNVERIFIED]} unverified" if counts[UNVERIFIED] else ""
    groups = counted(len(made), "server group")
    return f"{groups}: {counts[HARD]} in hard breach, {counts[SOFT]} in soft breach{unverified}"


def short(host: str) -> str:
    """The start of a hostId tells hosts apart well enough."""
    return host[:8] if is_host_id(host) else host


def table(audit: Json) -> list[str]:
    made = rows(audit)
    cells = [("GROUP", "POLICY", "MEMBERS", "RESULT", "HOSTS")]
    cells += [(row.label, row.policy, str(len(row.group["members"])), row.verdict, _hosts(row)) for row in made]
    lines = aligned(cells) if made else []
    lines += [f"{row.label}: {violation['message']}" for row in made for violation in row.violations]
    lines += [f"{row.label}: {concern}" for row in made for concern in concerns(audit, row)]
    lines += [f"{move['name']}: {unfinished(move)}" for move in audit.get("unfinished_moves", ())]
    return [*lines, verdict(audit, made)]


def verdict(audit: Json, made: list[Row]) -> str:
    ailing, moves = sum(len(concerns(audit, row)) for row in made), len(audit.get("unfinished_moves", ()))
    parts = [
        f"{counted(ailing, 'member')} in need of attention" if ailing else "",
        counted(moves, "unfinished move") if moves else "",
    ]
    return "; ".join(filter(None, [summary(made), *parts]))


def concerns(audit: Json, row: Row) -> list[str]:
    """A policy can hold while its members do not run."""
    dead = {host["name"] for host in audit["hosts"] if host["state"] == "down"}
    return [
        f"{member['name']} is {member['status']}"
        + (f", and its host {member['host']} is down" * (member["host"] in dead))
        for member in row.group["members"]
        if member["status"] in AILING or member["host"] in dead
    ]


def unfinished(move: Json) -> str:
    way = f"from {short(move['source'])}" + (f" to {short(move['destination'])}" if move["destination"] else "")
    return f"its move ({move['method']}, {way}) has not ended, and it is {move['status']}"


def _hosts(row: Row) -> str:
    counts = Counter(member["host"] for member in row.group["members"] if member["host"])
    hosts = sorted(counts, key=lambda host: (-counts[host], natural(host)))
    shown = [short(host) + (f" x{counts[host]}" if counts[host] > 1 else "") for host in hosts[:_SHOWN_HOSTS]]
    return ", ".join(shown) + (f" and {len(hosts) - _SHOWN_HOSTS} more" if len(hosts) > _SHOWN_HOSTS else "")
