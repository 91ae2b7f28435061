# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The fleet as lines of text. What needs attention is repeated at the end, which is what stays on the screen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ._status_report import HISTORY_COLUMNS, MEMBER_COLUMNS, Cells, Fleet, GroupStatus, Level, worst
from ._wording import aligned

_MARGINS = {Level.FINE: "   ", Level.NOTICE: "!  ", Level.TROUBLE: "!! "}
_INDENT = _MARGINS[Level.FINE]


def table(fleet: Fleet) -> list[str]:
    lines = [line for group in fleet.groups for line in _group(group)]
    lines += [
        f"{_MARGINS[worst(group.findings)]}{group.name}: {', '.join(finding.text for finding in group.findings)}"
        for group in fleet.groups
        if group.findings
    ]
    return [*lines, *(_MARGINS[Level.NOTICE] + warning for warning in fleet.warnings), fleet.summary.text]


def _group(group: GroupStatus) -> Iterator[str]:
    yield f"{group.name}: {group.facts}"
    if group.members:
        heading, *rows = _aligned(MEMBER_COLUMNS, group.members)
        yield _INDENT + heading
        yield from (_MARGINS[worst(cells)] + row for cells, row in zip(group.members, rows, strict=True))
    history = _aligned(HISTORY_COLUMNS, group.history) if group.history else []
    for title, lines in (("Owed", group.owed), ("Retained", group.retained), ("History", history)):
        if lines:
            yield f"{_INDENT}{title}:"
            yield from (f"{_INDENT}  {line}" for line in lines)
    yield ""


def _aligned(columns: Sequence[str], rows: Sequence[Cells]) -> list[str]:
    return aligned([[column.upper() for column in columns], *([cell.text for cell in cells] for cells in rows)])
