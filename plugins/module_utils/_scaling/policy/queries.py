# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The little that has to be known of PromQL: where a check names members, and how far it looks back."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping

NEW, OLD = "new", "old"

_SIDE = re.compile(rf"% *({NEW}|{OLD}) *%", re.IGNORECASE)
_TEXT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|#[^\n]*""")
"""A string or a comment."""
_RANGE = re.compile(r"(\{[^{}]*\})?\s*\[([^\]:]*)(:[^\]]*)?\](\s*(?:offset|@))?", re.IGNORECASE)
_UNITS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_DOMAIN_AND_PORT = "(?:[.][^:]+)?(?::[0-9]+)?"


def sides(query: str) -> set[str]:
    """Which of %new% and %old% it has."""
    return {side.lower() for side in _SIDE.findall(_bare(query))}


def misplaced(query: str) -> str | None:
    """A placeholder that would not be read as a pattern. It would match no member, or with `!=` every one."""
    found = _SIDE.search(re.sub(r'([=!]~|,)\s*"[^"]*"', "", _bare(query)))  # a comma, as in label_replace()
    return found[0] if found else None


def is_balanced(query: str) -> bool:
    """The commonest slip, which Prometheus would only find once a member has the version."""
    left = _TEXT.sub("", query)
    return all(left.count(one) == left.count(other) for one, other in ("()", "[]", "{}")) and not {*left} & {*"\"'`"}


def filled(query: str, names: Mapping[str, Collection[str]]) -> str:
    """`names` are by side. Prometheus anchors a pattern at both ends, so web-1 does not match web-10."""

    def in_string(text: re.Match[str]) -> str:
        if text[0].startswith("#"):
            return text[0]
        backslash = "\\" if text[0].startswith("`") else "\\\\"
        return _SIDE.sub(lambda side: _pattern(names[side[1].lower()], backslash), text[0])

    return _TEXT.sub(in_string, query)


def lookback(query: str, longest: float) -> float:
    """The seconds for which it may still show what a member did before. Longer ranges are taken for baselines."""
    found = [(seconds, nested) for seconds, nested, selector in _ranges(query) if seconds <= longest]
    return sum(max((it for it, nested in found if nested is kind), default=0) for kind in (False, True))


def lookback_on_new(query: str) -> float:
    """The longest range over the series of the new members themselves."""
    return max((seconds for seconds, nested, selector in _ranges(query) if NEW in sides(selector)), default=0)


def _ranges(query: str) -> Iterator[tuple[float, bool, str]]:
    """Of those that end now: the seconds, whether it is a subquery's, and the labels that it selects by."""
    for selector, duration, step, shifted in _RANGE.findall(_bare(query)):
        parts = re.findall(r"([0-9]+(?:\.[0-9]+)?)(ms|[smhdwy]?)", duration)
        if not shifted:
            yield sum(float(number) * _UNITS[unit] for number, unit in parts), bool(step), selector


def _bare(query: str) -> str:
    """Without comments, and with nothing in its strings but the placeholders."""

    def emptied(text: re.Match[str]) -> str:
        return "" if text[0].startswith("#") else f'"{"".join(it[0] for it in _SIDE.finditer(text[0]))}"'

    return _TEXT.sub(emptied, query)


def _pattern(names: Collection[str], backslash: str) -> str:
    """An adopted server may have any name. As a code, a sign means nothing to the pattern or to the string."""

    def escaped(name: str) -> str:
        return re.sub(r"[^-\w\x80-\U0010ffff]", lambda sign: f"{backslash}x{ord(sign[0]):02x}", name)

    return f"(?:{'|'.join(map(escaped, sorted(names)))}){_DOMAIN_AND_PORT}"
