# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""An audit as one self-contained HTML page."""

from __future__ import annotations

import html

from ._compliance_report import HARD, OK, SOFT, UNVERIFIED, Json, Row, natural, rows, short, summary

_ALL_HOSTS_UP_TO = 40  # on a larger cloud, only hosts with a member get a column
_CLASSES = {HARD: "hard", UNVERIFIED: "soft", SOFT: "soft", OK: "ok"}
_SIGNS = {HARD: "&#10006; ", SOFT: "&#9650; "}  # so that colour is not the only mark
_STYLE = """
:root { color-scheme: light dark; --page: #fff; --ink: #1c2430; --dim: #5b6675; --line: #d8dde4; --head: #f3f5f8;
  --hard: #a4161a; --hard-bg: #fde3e3; --soft: #7a4b00; --soft-bg: #fff1cf; --ok: #17603a; --ok-bg: #e4f4ea; }
@media (prefers-color-scheme: dark) { :root { --page: #14181e; --ink: #e4e8ee; --dim: #9aa5b4; --line: #333c49;
  --head: #1d232c; --hard: #ffb0b0; --hard-bg: #54191b; --soft: #ffd98a; --soft-bg: #4a3508; --ok: #9fe0b9;
  --ok-bg: #16352a; } }
body { margin: 2rem; font: 15px/1.45 system-ui, sans-serif; background: var(--page); color: var(--ink); }
h1 { margin: 0; font-size: 1.5rem; } h2 { margin: 1.8rem 0 .6rem; font-size: 1.1rem; }
p { margin: .4rem 0; } small, .dim { color: var(--dim); font-weight: normal; } small { display: block; }
.verdict { display: inline-block; margin-top: .8rem; padding: .5rem .9rem; border-radius: 6px; font-weight: 600; }
.scroll { overflow: auto; max-height: 85vh; }
table { border-collapse: separate; border-spacing: 0; border: solid var(--line); border-width: 1px 0 0 1px; }
th, td { padding: .4rem .7rem; border: solid var(--line); border-width: 0 1px 1px 0; text-align: left;
  vertical-align: top; }
th { background: var(--head); } thead th { position: sticky; top: 0; z-index: 1; white-space: nowrap; }
tbody th { position: sticky; left: 0; } thead th:first-child { left: 0; z-index: 2; }
td div, tbody th div { width: max-content; max-width: 16rem; overflow-wrap: anywhere; }
.hard { background: var(--hard-bg); color: var(--hard); font-weight: 600; }
.soft { background: var(--soft-bg); color: var(--soft); } .ok { background: var(--ok-bg); color: var(--ok); }
@media print { .scroll { max-height: none; overflow: visible; } }
"""


def page(audit: Json, note: str = "") -> str:
    made = rows(audit)
    tone = _CLASSES[made[0].verdict if made else OK]
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Server group compliance</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
            f'<h1>Server group compliance</h1>\n<p class="dim">{_text(note)}</p>',
            f'<p class="verdict {tone}">{summary(made)}</p>',
            *_breaches(made),
            *(_matrix(audit, made) if made else ()),
            "</body>\n</html>\n",
        ]
    )


def _text(value: object) -> str:
    """Braces too, so that nothing further on can take a name for a template."""
    return html.escape(str(value)).replace("{", "&#123;").replace("}", "&#125;")


def _breaches(made: list[Row]) -> list[str]:
    lines = [
        f'<tr><td class="{_CLASSES[row.verdict]}">{_SIGNS[row.verdict]}{_text(violation["severity"])}</td>'
        f"<td>{_text(row.label)}</td><td>{_text(', '.join(map(short, violation['hosts'])))}</td>"
        f"<td>{_text(violation['message'])}</td></tr>"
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
    return f'<th scope="col">{_text(short(name) or "On no host")}<small>{_text(remark)}</small></th>'


def _group_row(row: Row, columns: dict[str, int], *, with_project: bool) -> str:
    residents: dict[str, list[str]] = {}
    for member in row.group["members"]:
        residents.setdefault(member["host"] or "", []).append(member["name"])
    breached = {host for violation in row.violations for host in violation["hosts"]}
    project = f"<small>project {_text(row.group['project_id'][:8])}</small>" if with_project else ""
    cells = [f'<tr><th scope="row"><div>{_text(row.label)}</div><small>{_text(row.policy)}</small>{project}</th>']
    position = 0
    for host in sorted(residents, key=columns.__getitem__):
        tone, sign = (_CLASSES[row.verdict], _SIGNS[row.verdict]) if host in breached else ("ok" if host else "dim", "")
        names = "".join(f"<div>{sign}{_text(name)}</div>" for name in sorted(residents[host], key=natural))
        cells += [_gap(columns[host] - position, len(columns)), f'<td class="{tone}">{names}</td>']
        position = columns[host] + 1
    return "".join([*cells, _gap(len(columns) - position, len(columns)), "</tr>"])


def _gap(width: int, columns: int) -> str:
    """On a large cloud empty cells are merged, so that the page grows with the servers only."""
    if columns <= _ALL_HOSTS_UP_TO:
        return "<td></td>" * width
    return "".join(f'<td colspan="{min(1000, width - start)}"></td>' for start in range(0, width, 1000))
