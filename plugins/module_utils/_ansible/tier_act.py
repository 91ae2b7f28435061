# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One tier's turn: what it needs is published and reserved, its group converges, and what it leaves is cleared away."""

from __future__ import annotations

from functools import cache
from typing import Any

from .._cloud.connection import Cloud
from .._core.errors import FlotillaError, InvalidInput
from .._core.report import Report
from .._scaling.operations import neighbours
from .._scaling.operations.launch_configs import Publication
from . import scaling_tasks
from .runner import Call, attempt
from .tier_options import Tier
from .tiers import Tiers, carried_out, joined, publish, withdraw


def act(task: Call, tiers: Tiers, tier: Tier) -> None:
    before, after, group = Report(), Report(), Report()
    try:
        if tier.mistake:
            raise InvalidInput(tier.mistake)
        call = tiers.call(tier.group_task, Cloud.writer, check_mode=False)
        task.place, group = call.place, call.report
        if tier.absent or tier.continues:
            carried_out(lambda it: scaling_tasks.scaling_group(it, tiers.seam, described=tiers.described), call)
        else:
            _deploy(call, tiers, tier, before)
        _clear_away(call, tiers, tier, after)
    except FlotillaError as error:
        raise tiers.failure(tier, error) from None
    finally:
        task.report = joined(before, group, after)


def _deploy(call: Call, tiers: Tiers, tier: Tier, report: Report) -> None:
    """The launch configuration is read while the group is, and published just before the group's first decision."""
    reader, config = call.cloud.reader(), tier.launch_config
    preview = tiers.call(config, Cloud.reader, check_mode=True) if config else None
    pool = reader.executor(2)
    foreseen, checked = pool.submit(publish, preview) if preview else None, pool.submit(tiers.check_names, reader, tier)
    lacking = neighbours.lacking(reader, tiers.named_by(reader, tier))

    @cache
    def prepare() -> dict[str, Any]:
        checked.result()
        publication = foreseen.result() if foreseen else None
        if lacking or (publication and publication.version):
            _refuse_what_the_group_would(tiers, tier, publication, lacking)
        if config and publication and publication.writes:
            real = tiers.call(config, Cloud.writer, check_mode=False)
            real.report = report
            publish(real)
        elif preview:
            report.warnings += preview.report.warnings
        for name in lacking:
            neighbours.reserve(tiers.seam(call.cloud.writer()), name, tier.name, report, call.timeout)
        return {}

    if lacking:  # the group's look has to show them
        prepare()
    carried_out(lambda it: scaling_tasks.scaling_group(it, tiers.seam, prepare), call)


def _refuse_what_the_group_would(tiers: Tiers, tier: Tier, publication: Publication | None, lacking: list[str]) -> None:
    """Other groups may follow this configuration. A failure with a plan is no refusal, and is left to the real run."""
    call = tiers.call(tier.group, lambda cloud: neighbours.foreseeing(cloud.reader(), made=lacking), check_mode=True)
    upcoming = publication.upcoming if publication else {}
    failure = attempt(lambda it: scaling_tasks.scaling_group(it, tiers.seam, lambda: upcoming), call)
    if failure and not call.report.steps:
        raise failure


def _clear_away(call: Call, tiers: Tiers, tier: Tier, report: Report) -> None:
    pending = call.report.values["pending"]
    gone = tier.absent and not (pending["added"] or pending["removing"])
    if tier.absent:
        neighbours.tell_kept(call.cloud, call.report, tiers.described)
    if gone and tier.launch_config:
        deletion = tiers.call(tier.launch_config, Cloud.writer, check_mode=False)
        deletion.report = report
        withdraw(deletion, after=())
    if gone or neighbours.may_have_freed(call.report):
        for name in (it for it in tiers.described if it != tier.name):
            neighbours.release(tiers.seam(call.cloud.writer()), name, report, call.timeout, check_mode=False)
