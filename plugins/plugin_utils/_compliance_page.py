# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""An audit as one self-contained HTML page."""

from __future__ import annotations

from ._compliance_report import AILING, HARD, OK, SOFT, UNVERIFIED, Row, concerns, rows, short, unfinished, verdict
from ._page import SIGNS, document, escape
from ._wording import Json, natural

_ALL_HOSTS_UP_TO = 40  # on a larger cloud, only hosts with a member get a column
_CLASSES = {HARD: "hard", UNVERIFIED: "soft", SOFT: "soft", OK: "ok"}
_SIGNS = {HARD: SIGNS["hard"], SOFT: SIGNS["soft"]}
_STYLE = """
tbody th { position: sticky; left: 0; } thead th:first-child { left: 0; z-index: 2; }
td div, tbody th div { width: max-content; max-width: 16rem; overflow-wrap: anywhere; }
"""


def page(audit: Json, note: str = "") -> str:
    made = rows(audit)
    notes = [f"{row.label}: {concern}" for row in made for concern in concerns(audit, row)]
    notes += [f"{move['name']}: {unfinished(move)}" for move in audit.get("unfinished_moves", ())]
    tone = _CLASSES[made[0].verdict if made else OK]
    body = [
        _scope(audit.get("scope")),
        f'<p class="verdict {"soft" if notes and tone == "ok" else tone}">{verdict(audit, made)}</p>',
        *_breaches(made),
        *(["<h2>In need of attention</h2><ul>", *(f"<li>{escape(it)}</li>" for it in notes), "</ul>"] if notes else ()),
        *(_matrix(audit, made) if made else ()),
    ]
    return document("Server group compliance", note, _STYLE, body)


def _scope(scope: Json | None) -> str:
    if not scope:
        return ""
    facts = [f"{key} {scope[key]}" for key in ("cloud", "region") if scope[key]]
    facts.append(f"project {scope['project']}" if scope["project"] else "all projects")
    return f"<p>{escape(', '.join(facts))}</p>"


def _breaches(made: list[Row]) -> list[str]:
    lines = [
        f'<tr><td class="{_CLASSES[row.verdict]}">{_SIGNS[row.verdict]}{escape(violation["severity"])}</td>'
        f"<td>{escape(row.label)}</td><td>{escape(', '.join(map(short, violation['hosts'])))}</td>"
        f"<td>{escape(violation['message'])}</td></tr>"
        for row in made
        for violation in row.violations
    ]
    head = "<thead><tr><th>Severity</th><th>Group</th><th>Hosts</th><th>Breach</th></tr></thead>"
    return (
        [f'<h2>Breaches</h2>\n<div class="scroll"><table>{head}<tbody>', *lines, "</tbody></table></div>"]
        if lines
        else []
    )


def _matrix(audit: Json, made: list[Row]) -> list[str]:
    known = {host["name"]: host for host in audit["hosts"]}
    used = {member["host"] or "" for row in made for member in row.group["members"]}
    names = used | (known.keys() if len(known) <= _ALL_HOSTS_UP_TO else set())
    hosts = sorted(names, key=lambda name: (not name, known.get(name, {}).get("availability_zone", ""), natural(name)))
    columns = {host: index for index, host in enumerate(hosts)}
    projects = len({row.group["project_id"] for row in made}) > 1
    return [
        "<h2>Hosts and groups</h2>",
        "" if known else '<p class="dim">Hosts are shown by their hostId, since only an admin sees their names.</p>',
        '<div class="scroll"><table><thead><tr><th scope="col">Group</th>',
        *(_host_heading(host, known.get(host)) for host in hosts),
        "</tr></thead><tbody>",
        *(_group_row(row, columns, with_project=projects) for row in made),
        "</tbody></table></div>",
    ]


def _host_heading(name: str, host: Json | None) -> str:
    facts = [host["availability_zone"], host["status"], host["state"]] if host else []
    remark = ", ".join(fact for fact in facts if fact not in ("", "enabled", "up"))
    return f'<th scope="col">{escape(short(name) or "On no host")}<small>{escape(remark)}</small></th>'


def _group_row(row: Row, columns: dict[str, int], *, with_project: bool) -> str:
    residents: dict[str, list[Json]] = {}
    for member in row.group["members"]:
        residents.setdefault(member["host"] or "", []).append(member)
    breached = {host for violation in row.violations for host in violation["hosts"]}
    project = f"<small>project {escape(row.group['project_id'][:8])}</small>" if with_project else ""
    cells = [f'<tr><th scope="row"><div>{escape(row.label)}</div><small>{escape(row.policy)}</small>{project}</th>']
    position = 0
    for host in sorted(residents, key=columns.__getitem__):
        tone, sign = (_CLASSES[row.verdict], _SIGNS[row.verdict]) if host in breached else ("ok" if host else "dim", "")
        names = "".join(_member(it, sign) for it in sorted(residents[host], key=lambda it: natural(it["name"])))
        cells += [_gap(columns[host] - position, len(columns)), f'<td class="{tone}">{names}</td>']
        position = columns[host] + 1
    return "".join([*cells, _gap(len(columns) - position, len(columns)), "</tr>"])


def _member(member: Json, sign: str) -> str:
    tone = ' class="hard"' if member["status"] in AILING else ""
    return f"<div>{sign}{escape(member['name'])}</div><small{tone}>{escape(member['status'])}</small>"


def _gap(width: int, columns: int) -> str:
    """On a large cloud empty cells are merged, so that the page grows with the servers only."""
    if columns <= _ALL_HOSTS_UP_TO:
        return "<td></td>" * width
    return "".join(f'<td colspan="{min(1000, width - start)}"></td>' for start in range(0, width, 1000))
