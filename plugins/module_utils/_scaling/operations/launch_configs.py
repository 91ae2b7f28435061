# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Publishing, reading and deleting launch configurations. Each version is one generation of a record."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from ..._cloud.connection import Cloud
from ..._cloud.keyring import Locked
from ..._cloud.lease import Lease
from ..._cloud.records import Ledger, Record, read_all
from ..._core.errors import InvalidInput, Refused
from ..._core.frozen import frozen
from ..._core.report import Report, Step
from ..._core.times import format_time
from .. import store, versions
from ..model.codec import encode, unknown_fields
from ..model.group import Group, State
from ..model.spec import LaunchSpec
from ..options import userdata
from ..options.recipe import NOT_JSON, is_same_but_for_json, parse_recipe, without_effect
from ..options.resolving import Resolver
from ..results import diff, views
from ..versions import KIND

MOST_VERSIONS = 500


@frozen
class _Change:
    present: list[Record]
    publish: LaunchSpec | None = None
    delete: tuple[Record, ...] = ()
    version: int = 0
    """The number of the version to publish."""
    seal: tuple[Record, ...] = ()
    """Those that stay, and have their userdata in clear."""
    writes: bool = False


@frozen
class Publication:
    """What `publish` did or, in check mode, would."""

    name: str
    spec: LaunchSpec
    """As it was given, and so not sealed."""
    version: int | None
    """None if that is the latest version already."""
    writes: bool
    """Also if it only clears away the lease of a run that was killed."""

    @property
    def upcoming(self) -> dict[str, tuple[int, LaunchSpec]]:
        return {self.name: (self.version, self.spec)} if self.version else {}


def publish(
    cloud: Cloud, name: str, options: Mapping[str, Any], report: Report, *, check_mode: bool, timeout: float
) -> Publication:
    resolver, keep = Resolver(cloud), options["keep_versions"]
    spec = resolver.recipe(parse_recipe(options), options)
    for warning in without_effect(options):
        report.warn(warning)

    def decide(records: list[Record]) -> _Change:
        present = versions.distinct(records)
        new = not present or _differs(cloud, present[-1], spec, report)
        if new:
            resolver.check_new_recipe(spec)
        old = present[: max(len(present) + new - keep, 0)] if keep else []
        users = _users(cloud, name, report) if new or old else []
        used = {recipe.config_version for group in users for recipe in group.recipes.values()}
        surplus = {it.generation for it in old if it.generation not in used and not _is_locked(cloud, it)}
        if new and len(present) - len(surplus) >= MOST_VERSIONS:
            raise Refused(
                f"Launch configuration '{name}' has {MOST_VERSIONS} versions, the most that it may. "
                "Set `keep_versions` to delete old ones."
            )
        # A number that a group still goes by is not given out again, even if its record was deleted.
        version = max([*used, *(record.generation for record in present)], default=0) + 1
        unwanted = tuple(it for it in records if it.generation in surplus)
        exposed = tuple(versions.in_clear(it for it in records if it not in unwanted))
        return _Change(present, spec if new else None, unwanted, version, exposed)

    change = _carry_out(Ledger(cloud, KIND, name), decide, report, check_mode=check_mode, timeout=timeout)
    latest = change.present[-1] if change.present else None
    former = userdata.sealed(cloud.keys, store.unpack(LaunchSpec, latest), name) if latest else None
    before = {"name": name, "version": latest.generation, **views.recipe(former)} if latest and former else {}
    publication = Publication(name, spec, change.version if change.publish else None, change.writes)
    spec = userdata.sealed(cloud.keys, spec, name) if change.publish else spec
    after = {"name": name, "version": change.version, **views.recipe(spec)} if change.publish else before
    report.values["launch_config"] = {**after, "stored": not (check_mode and change.publish)}
    if change.publish:
        resolver.learn_names([nic.network_id for nic in former.nics] if former else [])
        report.before, report.after = diff.differences(before, after, resolver.names)
        how = diff.between_recipes(former, spec, resolver.names) if former else diff.in_brief(spec)
        report.summary.append(f"publish {name} version {change.version}: {how}")
    _sum_up(name, change, report)
    return publication


def _differs(cloud: Cloud, newest: Record, given: LaunchSpec, report: Report) -> bool:
    stored, subject = store.unpack(LaunchSpec, newest), f"Launch configuration '{newest.name}'"
    clear = userdata.in_clear(cloud.keys, stored) if given.userdata else stored
    if isinstance(clear, Locked):
        said = f"{subject} has userdata that cannot be decrypted, because {clear.reason}."
        if not clear.lost:
            raise Refused(f"{said} {userdata.WITH_THE_KEY}", code=clear.code, unchanged=True)
        report.warn(f"{said} So this task's userdata makes a new version.")
        return True
    if is_same_but_for_json(clear, given):
        report.warn(f"{subject} {NOT_JSON}")
        return False
    return clear.digest != given.digest


def _is_locked(cloud: Cloud, record: Record) -> bool:
    """A run with a wrong key must not cost what the right one would open."""
    return any(isinstance(userdata.in_clear(cloud.keys, it), Locked) for it in versions.readable([record]).values())


def delete(
    cloud: Cloud, name: str, report: Report, *, check_mode: bool, timeout: float, after: Collection[str] | None = None
) -> bool:
    """Whether it writes. `after` are groups that are deleted first: if others use it, it stays without an error."""

    def decide(present: list[Record]) -> _Change:
        if present and (users := [it for it in _users(cloud, name, report) if it.name not in (after or ())]):
            if after is not None:
                return _Change(present)
            raise Refused(
                f"Launch configuration '{name}' is in use by {', '.join(group.name for group in users)}. "
                "Delete those groups first, or give them another configuration."
            )
        for record in present:
            record.check_format()
        return _Change(present, delete=tuple(present))

    change = _carry_out(Ledger(cloud, KIND, name), decide, report, check_mode=check_mode, timeout=timeout)
    report.before = {"name": name, "versions": [it.generation for it in versions.distinct(change.present)]}
    report.values["launch_config"] = None
    _sum_up(name, change, report)
    return change.writes


def describe(cloud: Cloud, name: str | None, report: Report) -> list[views.View]:
    found = {name: Ledger(cloud, KIND, name).read()} if name else read_all(cloud, KIND)
    groups = _groups(cloud, report)
    return [
        {
            **_view(records[-1]),
            "versions": [{**_view(record), "created_at": format_time(record.created)} for record in records],
            "used_by": [
                {"group": it.name, "version": it.recipe.config_version} for it in groups if it.source.name == key
            ],
        }
        for key, listed in found.items()
        if (records := versions.distinct(listed))
    ]


def fetch(cloud: Cloud, name: str, version: int | None) -> tuple[int, LaunchSpec] | None:
    """The given version, or the latest. None if there is no such configuration."""
    ledger = Ledger(cloud, KIND, name)
    record = ledger.generation(version) if version else ledger.latest()
    if record:
        store.refuse_unknown(record, unknown_fields(LaunchSpec, record.data()))
        return record.generation, store.unpack(LaunchSpec, record)
    if version and (present := [str(it.generation) for it in versions.distinct(ledger.read())]):
        raise InvalidInput(
            f"Launch configuration '{name}' has no version {version}. It has: {', '.join(present[-20:])}."
        )
    return None


def _carry_out(
    ledger: Ledger, decide: Callable[[list[Record]], _Change], report: Report, *, check_mode: bool, timeout: float
) -> _Change:
    present, leases = ledger.read_with_lease()
    change = decide(present)
    writes = bool(change.publish or change.delete or change.seal or leases)
    if check_mode or not writes:
        _apply(ledger, change, report, write=False)
        return replace(change, writes=writes)
    with Lease(ledger, timeout=timeout):
        if (now := ledger.read()) != present:
            change = decide(now)
        if change.seal or (change.publish and change.publish.userdata):
            ledger.cloud.keys.establish(timeout)
        for record in change.seal:
            versions.seal(ledger, record, now)
        _apply(ledger, change, report, write=True)
    return replace(change, writes=True)


def _apply(ledger: Ledger, change: _Change, report: Report, *, write: bool) -> None:
    latest = change.present[-1] if change.present else None
    for record in change.seal:
        report.steps.append(Step("seal_version", ledger.name, f"version {record.generation} has its userdata in clear"))
        report.warn(f"Launch configuration '{ledger.name}' {versions.WAS_IN_CLEAR}")
    if change.publish:
        if write:
            document = encode(userdata.sealed(ledger.cloud.keys, change.publish, ledger.name))
            ledger.append(document, after=latest, generation=change.version)
        reason = "the definition changed" if latest else "it does not exist"
        report.steps.append(Step("publish_version", ledger.name, f"{reason}; version {change.version}"))
    for record in change.delete:
        if write:
            ledger.delete([record])
        report.steps.append(Step("delete_version", ledger.name, f"version {record.generation} is not wanted"))


def _sum_up(name: str, change: _Change, report: Report) -> None:
    if change.seal:
        report.summary.append(f"encrypt {name} version {', '.join(str(it.generation) for it in change.seal)}")
    if change.delete:
        report.summary.append(f"delete {name} version {', '.join(str(it.generation) for it in change.delete)}")


def _view(record: Record) -> views.View:
    return {"name": record.name, "version": record.generation, **views.recipe(store.unpack(LaunchSpec, record))}


def _groups(cloud: Cloud, report: Report) -> list[Group]:
    """One bad record must not stop the others. Its group has its own copy of the recipe."""
    groups = []
    for record in store.all_records(cloud):
        try:
            groups.append(store.unpack(Group, record))
        except Refused as error:
            report.warn(f"Group '{record.name}' may use a launch configuration too, but cannot be read. {error}")
    return [group for group in groups if group.state is State.PRESENT]


def _users(cloud: Cloud, name: str, report: Report) -> list[Group]:
    return [group for group in _groups(cloud, report) if group.source.name == name]
