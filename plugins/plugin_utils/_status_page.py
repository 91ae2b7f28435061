# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The fleet as one self-contained HTML page, with what needs attention at the top."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ._page import SIGNS, document, escape
from ._status_members import COLUMNS as MEMBER_COLUMNS
from ._status_phrases import NOTHING, Cells, Level, Phrase, worst
from ._status_report import HISTORY_COLUMNS, Fleet, GroupStatus

_UNFOLDED = 20  # a larger group opens with only its worst members, and at most this many
_CLASSES = {Level.FINE: "ok", Level.NOTICE: "soft", Level.TROUBLE: "hard"}
_STYLE = """
body { max-width: 84rem; margin: 2rem auto; padding: 0 2rem; overflow-wrap: anywhere; }
section { margin-top: 2rem; padding-top: 1.2rem; border-top: 2px solid var(--line); }
h2 { margin: 0; font-size: 1.25rem; } h2 .tag { font-size: .85rem; vertical-align: middle; }
h3 { margin: 1.1rem 0 .3rem; font-size: .95rem; } ul { margin: .3rem 0; padding-left: 1.3rem; } a { color: inherit; }
.tag { display: inline-flex; margin: 1px 0; padding: 0 .45rem; border-radius: 4px; } .tag.soft { font-weight: 500; }
table { width: 100%; margin-top: .6rem; border: 0; font-size: .92rem; }
th, td { padding: .3rem .6rem; border-width: 0 0 1px; overflow-wrap: break-word; vertical-align: baseline; }
thead th { color: var(--dim); font-size: .82rem; } tbody th { background: none; }
tbody th, td:not(:last-child) { max-width: 15rem; } td:last-child { width: 28%; overflow-wrap: anywhere; }
.groups td:last-child { width: 55%; } .history td:last-child { width: 40%; }
.history td:is(:nth-child(1), :nth-child(3)), .members td:nth-child(2) { white-space: nowrap; }
.members tbody th { min-width: 4.5rem; }
tr.at-hard { box-shadow: inset 4px 0 var(--hard); } tr.at-soft { box-shadow: inset 4px 0 #e0a020; }
.next { margin: .7rem 0; padding: .4rem .9rem; border-radius: 6px; background: var(--head); }
.next code { display: block; margin: .5rem 0; padding: .5rem .7rem; border: 1px solid var(--line); border-radius: 4px;
  background: var(--page); white-space: pre-wrap; user-select: all; }
summary { margin-top: .6rem; cursor: pointer; color: var(--dim); }
@media (max-width: 62rem) {
  body { margin: 1rem auto; padding: 0 .8rem; } thead, td.none { display: none; } table, tbody { display: block; }
  tr { display: flex; flex-wrap: wrap; align-items: baseline; gap: .1rem .9rem; padding: .45rem .7rem;
    border-bottom: 1px solid var(--line); }
  tbody tr > * { width: auto !important; min-width: 0 !important; max-width: 100% !important; padding: 0; border: 0; }
  td[data-label]::before { content: attr(data-label) " "; color: var(--dim); font-size: .82rem; }
  tr > td:last-child { flex-basis: 100%; }
}
"""
# In a narrow window a row becomes a card without headings, where these values would not explain themselves.
_LABELLED = ("Zone", "Image", "Flavor", "Age", "Drift", "By")


def page(fleet: Fleet) -> str:
    tone = _CLASSES[fleet.summary.level]
    body = [f'<p class="verdict {tone}">{SIGNS[tone]}{escape(fleet.summary.text)}</p>']
    body += [f"<p>{_tag(Phrase(warning, Level.NOTICE))}</p>" for warning in fleet.warnings]
    if len(fleet.groups) > 1:
        body += _overview(fleet.groups)
    body += [part for index, group in enumerate(fleet.groups) for part in _group(index, group)]
    return document("Scaling groups", f"As of {fleet.time}", _STYLE, body)


def _overview(groups: Sequence[GroupStatus]) -> list[str]:
    rows = (
        f'<tr class="at-{_CLASSES[worst(group.findings)]}">'
        f'<th scope="row"><a href="#group-{index}">{escape(group.name)}</a></th>'
        f"<td>{escape(group.serving)}</td>{_cell('Bounds', Phrase(group.bounds))}<td>{_findings(group)}</td></tr>"
        for index, group in enumerate(groups)
    )
    return _table("groups", ("Group", "Serving", "Bounds", "State"), rows)


def _group(index: int, group: GroupStatus) -> Iterator[str]:
    yield f'<section id="group-{index}">\n<h2>{escape(group.name)}: {escape(group.serving)} {_findings(group)}</h2>'
    yield f'<p class="dim">{escape(group.facts)}</p>'
    yield from _next(group)
    for title, lines in group.lists.items():
        yield from (f"<h3>{title}</h3>\n<ul>", *(f"<li>{escape(line)}</li>" for line in lines), "</ul>")
    yield from _members(group.members)
    if group.history:
        yield "<details><summary>Recent history</summary>"
        rows = (f"<tr>{''.join(map(_cell, HISTORY_COLUMNS, cells))}</tr>" for cells in group.history)
        yield from _table("history", HISTORY_COLUMNS, rows)
        yield "</details>"
    yield "</section>"


def _next(group: GroupStatus) -> list[str]:
    parts = [f"<p>{escape(group.run)}</p>"] * bool(group.run)
    parts += [f"<p><b>Next:</b> {escape(group.advice)}</p>"] * bool(group.advice)
    parts += [f"<code>{escape(group.command)}</code>"] * bool(group.command)
    return ['<div class="next">', *parts, "</div>"] if parts else []


def _members(members: Sequence[Cells]) -> Iterator[str]:
    needy = max((index + 1 for index, cells in enumerate(members) if worst(cells)), default=0)
    troubled = sum(worst(cells) is Level.TROUBLE for cells in members)
    shown = len(members) if len(members) <= _UNFOLDED else min(troubled or needy, _UNFOLDED)
    if members:
        yield "<h3>Members</h3>"
    if shown:
        yield from _table("members", MEMBER_COLUMNS, map(_member, members[:shown]))
    for folded, what in ((members[shown:needy], "more to look at"), (members[max(shown, needy) :], "in good order")):
        if folded:
            yield f"<details><summary>{len(folded)} {what}</summary>"
            yield from _table("members", MEMBER_COLUMNS, map(_member, folded))
            yield "</details>"


def _member(cells: Cells) -> str:
    rest = "".join(map(_cell, MEMBER_COLUMNS[1:], cells[1:]))
    return f'<tr class="at-{_CLASSES[worst(cells)]}"><th scope="row">{escape(cells[0].text)}</th>{rest}</tr>'


def _table(kind: str, columns: Sequence[str], rows: Iterable[str]) -> list[str]:
    headings = "".join(f'<th scope="col">{column}</th>' for column in columns)
    return [f'<table class="{kind}"><thead><tr>{headings}</tr></thead><tbody>', *rows, "</tbody></table>"]


def _cell(column: str, cell: Phrase) -> str:
    if cell.text == NOTHING:
        return '<td class="none"></td>'
    label = f' data-label="{column.lower()}"' if column in _LABELLED else ""
    return f"<td{label}>{_tag(cell) if cell.level else escape(cell.text)}</td>"


def _findings(group: GroupStatus) -> str:
    return " ".join(map(_tag, group.findings or [Phrase("ok")]))


def _tag(phrase: Phrase) -> str:
    tone = _CLASSES[phrase.level]
    return f'<span class="tag {tone}">{SIGNS[tone]}{escape(phrase.text)}</span>'
