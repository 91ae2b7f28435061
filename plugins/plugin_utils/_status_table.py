# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The fleet as lines of text. It opens with what needs attention. A long one ends with that too, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ._status_members import COLUMNS
from ._status_phrases import Cells, Level, worst
from ._status_report import HISTORY_COLUMNS, Fleet, GroupStatus
from ._wording import aligned

_MARGINS = {Level.FINE: "   ", Level.NOTICE: "!  ", Level.TROUBLE: "!! "}
_INDENT = _MARGINS[Level.FINE]
_SCREEN = 30  # lines


def table(fleet: Fleet) -> list[str]:
    brief = [line for group in fleet.groups if group.findings for line in _brief(group)]
    brief += [_MARGINS[Level.NOTICE] + warning for warning in fleet.warnings]
    details = [line for group in fleet.groups for line in ("", *_details(group))]
    again = ["", *brief, fleet.summary.text] if len(details) > _SCREEN else []
    return [fleet.summary.text, *brief, *details, *again]


def _brief(group: GroupStatus) -> Iterator[str]:
    findings = ", ".join(finding.text for finding in group.findings)
    yield f"{_MARGINS[worst(group.findings)]}{group.name}: {group.serving}; {findings}"
    if group.run:
        yield _INDENT + group.run
    if group.advice:
        yield f"{_INDENT}Next: {group.advice}"
    if group.command:
        yield f"{_INDENT}  {group.command}"


def _details(group: GroupStatus) -> Iterator[str]:
    yield f"{group.name}: {group.serving}; {group.facts}"
    if group.members:
        heading, *rows = _aligned(COLUMNS, group.members)
        yield _INDENT + heading
        yield from (_MARGINS[worst(cells)] + row for cells, row in zip(group.members, rows, strict=True))
    history = {"History": _aligned(HISTORY_COLUMNS, group.history)} if group.history else {}
    for title, lines in (group.lists | history).items():
        yield f"{_INDENT}{title}:"
        yield from (f"{_INDENT}  {line}" for line in lines)


def _aligned(columns: Sequence[str], rows: Sequence[Cells]) -> list[str]:
    return aligned([[column.upper() for column in columns], *([cell.text for cell in cells] for cells in rows)])
