# SPDX-License-Identifier: GPL-3.0-or-later
"""A small SVG of what was wanted and what there was, over time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

Steps = Sequence[tuple[float, float]]
"""Seconds, and the value from then on."""

_WIDTH, _LEFT, _RIGHT, _LEGEND, _PANEL, _HEIGHT = 720, 40, 700, 30, 190, 130
_WANTED = 'fill="none" stroke="#d9730d" stroke-width="2" stroke-dasharray="6 3"'
_ACTUAL = 'fill="none" stroke="#1f63b5" stroke-width="2"'


@dataclass(frozen=True)
class Panel:
    title: str
    wanted: Steps
    actual: Steps
    events: Sequence[float]


def steps_svg(panels: Sequence[Panel], wanted: str, actual: str, event: str) -> str:
    """The last three are the legend's words."""
    seconds = max(panel.actual[-1][0] for panel in panels)
    highest = 2 * math.ceil(max(value for it in panels for _when, value in (*it.wanted, *it.actual)) / 2)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_LEGEND + _PANEL * len(panels)}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<path d="M250 16h30" {_WANTED}/><text x="286" y="20">{wanted}</text>',
        f'<path d="M420 16h30" {_ACTUAL}/><text x="456" y="20">{actual}</text>',
        f'<circle cx="600" cy="16" r="3"/><text x="610" y="20">{event}</text>',
    ]
    for number, panel in enumerate(panels):
        lines += _panel(panel, _LEGEND + _PANEL * number + 25, seconds, highest)
    return "\n".join([*lines, "</svg>\n"])


def _panel(panel: Panel, top: int, seconds: float, highest: int) -> Iterator[str]:
    def x(when: float) -> int:
        return round(_LEFT + (_RIGHT - _LEFT) * when / seconds)

    def y(value: float) -> int:
        return round(top + _HEIGHT * (1 - value / highest))

    yield f'<text x="{_LEFT}" y="{top - 10}" font-weight="bold">{panel.title}</text>'
    for value in range(0, highest + 1, 2):
        yield f'<path d="M{_LEFT} {y(value)}H{_RIGHT}" stroke="#ddd"/>'
        yield f'<text x="{_LEFT - 6}" y="{y(value) + 4}" text-anchor="end">{value}</text>'
    for when in range(0, int(seconds) + 1, 60):
        yield f'<text x="{x(when)}" y="{y(0) + 18}" text-anchor="middle">{when} s</text>'
    for steps, style in ((panel.wanted, _WANTED), (panel.actual, _ACTUAL)):
        first, *changes = (next(same) for _value, same in groupby(steps, lambda step: step[1]))
        path = "".join(f"H{x(when)}V{y(value)}" for when, value in changes)
        yield f'<path d="M{x(first[0])} {y(first[1])}{path}H{x(panel.actual[-1][0])}" {style}/>'
    yield from (f'<circle cx="{x(when)}" cy="{y(0)}" r="3"/>' for when in panel.events)
