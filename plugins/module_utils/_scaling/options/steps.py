# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options `steps` and `verify`."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..._core.errors import InvalidInput
from ..._core.times import check_seconds
from ..model.group import Group
from ..model.settings import RollingUpdate
from ..model.steps import Check, Proof, Verify
from ..policy import queries
from ..policy.verdicts import LONGEST_RANGE

Options = Mapping[str, Any]


def laid_over(terms: RollingUpdate, options: Options) -> RollingUpdate:
    """What the options leave out stays, also inside `verify`: a shorter watch must not lose its checks."""
    if options.get("steps") not in (None, ""):
        terms = replace(terms, steps=_steps(options["steps"]))
    if (given := options.get("verify")) is not None:
        terms = replace(terms, verify=_verify(terms.verify or Verify(), given) if given["enabled"] else None)
    return terms


def following(group: Group, earlier: Group, given: Options | None) -> Group:
    """Another version begins at the first step. The release under way takes what the task's `rolling_update` changes
    in so many words: to leave `verify` out must not promote a version that has failed it, or one with the same flaw.
    """
    release, now, before = group.release, group.rolling_update, earlier.rolling_update or RollingUpdate()
    if release is None:
        return group
    if group.spec.server_digest != earlier.spec.server_digest:
        now = now or RollingUpdate()
        unpassed = release.terms if earlier.stepping else now
        terms = replace(release.terms, steps=now.steps or unpassed.steps, verify=now.verify or unpassed.verify)
        release = replace(release, proof=Proof(), terms=laid_over(terms, given or {}))
    elif now and given:
        changed = {it: given.get(it) for it in ("steps", "verify") if getattr(now, it) != getattr(before, it)}
        release = replace(release, terms=laid_over(release.terms, changed))
    return replace(group, release=release)


def _steps(given: Any) -> tuple[str, ...]:
    """Their order depends on the size of the group, so they are sorted when they are used."""
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    words = re.findall(r"""[^\s,;'"\[\]]+""", re.sub(r"\s+%", "%", text).lower())
    found = []
    for word in ("100%" if it == "all" else it for it in words):
        match = re.fullmatch(r"0*([1-9][0-9]{0,8})(%?)", word)
        if not match or (match[2] and int(match[1]) > 100):
            raise InvalidInput(
                f"Each of `steps` must be a count from 1, or a percentage from 1% to 100%, as in [1, 25%], "
                f"not '{word[:40]}'."
            )
        found.append(match[1] + match[2])
    return tuple(dict.fromkeys(found))


def _verify(base: Verify, options: Options) -> Verify:
    seconds = base.seconds if options["seconds"] is None else options["seconds"]
    check_seconds("verify.seconds", seconds, least=1)
    checks = base.checks if options["checks"] is None else tuple(map(_check, options["checks"]))
    if twice := [name for name, count in Counter(it.name for it in checks).items() if count > 1]:
        raise InvalidInput(f"Two `checks` of `verify` are named '{twice[0]}'. Rename one.")
    for check in checks:
        if (span := queries.lookback_on_new(check.query)) > max(seconds, LONGEST_RANGE):
            raise InvalidInput(
                f"The `query` of check '{check.name}' looks back {span:.0f} s, so it would show the members' former "
                f"version for all of a watch of {seconds} s. Shorten its range, or raise `verify.seconds`."
            )
    return Verify(seconds, checks)


def _check(options: Options) -> Check:
    name, query = (options["name"] or "").strip(), (options["query"] or "").strip()
    if not (name and query):
        raise InvalidInput("Each of the `checks` of `verify` needs a `name` and a `query`.")
    if word := queries.misplaced(query):
        raise InvalidInput(
            f"In the `query` of check '{name}', {word} stands for a pattern, so it needs `=~` and quotes, as in "
            f'instance=~"{word}".'
        )
    if not queries.is_balanced(query):
        raise InvalidInput(f"In the `query` of check '{name}', a bracket or a quote has no partner.")
    high, low = (_bound(name, key, options[key]) for key in ("max", "min"))
    if high is None and low is None:
        raise InvalidInput(f"Check '{name}' needs a `max` or a `min`.")
    if high is not None and low is not None and low > high:
        raise InvalidInput(f"Check '{name}' could never pass: its `min` is above its `max`.")
    return Check(name, query, high, low)


def _bound(name: str, key: str, given: Any) -> float | None:
    if given is None or given == "":
        return None
    with suppress(ValueError):
        if math.isfinite(value := float(str(given))):
            return value
    raise InvalidInput(
        f"The `{key}` of check '{name}' must be a plain number in the unit of its query, such as 0.01 for a ratio of "
        f"1%, not {given!r:.40}."
    )
