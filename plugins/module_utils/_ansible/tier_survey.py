# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What each tier would do, as if those before it had run. All are read side by side, and nothing is written."""

from __future__ import annotations

from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

from .._cloud.connection import Cloud
from .._core.errors import Code, FlotillaError, InvalidInput, Refused
from .._core.report import Report
from .._scaling.engine.outside import Outside
from .._scaling.model.outcome import Outcome
from .._scaling.model.spec import LaunchSpec
from .._scaling.operations import neighbours, together
from .._scaling.operations.launch_configs import Publication
from . import scaling_tasks
from .runner import Call, attempt, result_of
from .tier_options import Tier
from .tiers import Tiers, carried_out, joined, publish, withdraw

_BAD_INPUT = (
    Code.INVALID_INPUT,
    Code.UNAUTHORIZED,
    Code.FORBIDDEN,
    Code.HOOKS_REQUIRED,
    Code.INCONCLUSIVE,
    Code.MISSING_LIBRARY,
)


@dataclass
class _Forecast:
    tier: Tier
    call: Call
    """That of its group."""
    before: Report = field(default_factory=Report)
    after: Report = field(default_factory=Report)
    publication: Future[Publication] | None = None
    outcome: Outcome | None = None
    failure: FlotillaError | None = None
    idle: bool = False
    refused: bool = False

    @property
    def report(self) -> Report:
        return joined(self.before, self.call.report, self.after)


class Survey:
    def __init__(self, tiers: Tiers) -> None:
        self._tiers = tiers
        self._readers: dict[Cloud, Cloud] = {}
        self._forecasts = {it.name: _Forecast(it, Call({}, True, Report())) for it in tiers.all}

    def results(self, *, diff: bool) -> dict[str, dict[str, Any]]:
        if ready := [it for it in self._forecasts.values() if self._log_in(it)]:
            with ready[0].call.cloud.executor(2 * len(ready)) as pool:
                for it in (it for it in ready if it.tier.launch_config and not it.tier.absent):
                    it.publication = pool.submit(self._preview, it)
                list(pool.map(self._foresee, ready))
        for forecast in self._forecasts.values():
            if not (forecast.outcome or forecast.call.report.steps):  # a group that is refused publishes nothing
                forecast.before = Report(warnings=forecast.before.warnings)
            self._judge(forecast)
        return {name: self._result(it, diff=diff) for name, it in self._forecasts.items()}

    def _log_in(self, forecast: _Forecast) -> bool:
        """One after the other, so that the threads find every login made."""
        tier = forecast.tier
        try:
            if tier.mistake:
                raise InvalidInput(tier.mistake)
            forecast.call = self._tiers.call(tier.group_task, self._reader, check_mode=True)
            self._tiers.call(tier.launch_config or tier.group, self._reader, check_mode=True)
        except FlotillaError as error:
            forecast.failure = error
        return forecast.failure is None

    def _reader(self, cloud: Cloud) -> Cloud:
        """All that are made of one login share their replies."""
        return self._readers.setdefault(cloud, cloud.reader()).reader()

    def _earlier(self, tier: Tier) -> list[_Forecast]:
        beside = self._tiers.beside(tier)
        return [self._forecasts[it.name] for it in beside[: beside.index(tier)]]

    def _with_rules(self, tier: Tier) -> list[str]:
        """The earlier tiers that will have a security group."""
        earlier = (it.tier for it in self._earlier(tier))
        return [it.name for it in earlier if it.group["security_group_rules"] and not it.absent]

    def _preview(self, forecast: _Forecast) -> Publication:
        tier = forecast.tier
        call = self._tiers.call(tier.launch_config or {}, self._reader, check_mode=True)
        call.cloud, call.report = neighbours.foreseeing(call.cloud, made=self._with_rules(tier)), forecast.before
        return publish(call)

    def _upcoming(self, forecast: _Forecast) -> dict[str, tuple[int, LaunchSpec]]:
        own = forecast.publication.result() if forecast.publication else None
        upcoming: dict[str, tuple[int, LaunchSpec]] = {}
        for other in self._earlier(forecast.tier):
            if other.publication and not other.publication.exception():
                theirs = other.publication.result()
                if own and own.name == theirs.name and own.spec.digest != theirs.spec.digest:
                    raise InvalidInput(
                        f"The tier '{other.tier.name}' publishes another recipe under the name '{own.name}', so each "
                        "run would replace the other's. Give one of the two launch configurations another name."
                    )
                if own and own.name == theirs.name:
                    forecast.before = Report(warnings=forecast.before.warnings)
                upcoming |= theirs.upcoming
        return {**upcoming, **(own.upcoming if own else {})}

    def _foresee(self, forecast: _Forecast) -> None:
        plan = self._plan_absence if forecast.tier.absent else self._plan
        forecast.failure = attempt(lambda call: plan(forecast), forecast.call)

    def _plan(self, forecast: _Forecast) -> None:
        tiers, tier, call = self._tiers, forecast.tier, forecast.call
        today, earlier = call.cloud, self._with_rules(tier)
        named = tiers.named_by(today, tier)
        call.cloud = neighbours.foreseeing(today, made=[*earlier, *named])

        def upcoming() -> dict[str, tuple[int, LaunchSpec]]:
            tiers.check_names(today, tier)
            return self._upcoming(forecast)

        forecast.outcome = scaling_tasks.scaling_group(call, tiers.seam, upcoming)
        reserved = {name for it in self._earlier(tier) for name in tiers.named_by(today, it.tier)}
        for name in neighbours.lacking(today, [it for it in named if it not in (*earlier, *reserved)]):
            neighbours.tell_reserved(forecast.before, name, tier.name)
        publishes = forecast.publication and forecast.publication.result().writes
        forecast.idle = not publishes and self._is_idle(forecast)
        if tier.name in reserved:
            call.report.steps = neighbours.without_reserved(call.report.steps)

    def _plan_absence(self, forecast: _Forecast) -> None:
        """A security group that is kept for another tier's rule goes with that tier, so here it counts as deleted."""
        tiers, tier, call = self._tiers, forecast.tier, forecast.call
        beside = tiers.beside(tier)
        leaving = [it.name for it in beside if it.absent and it is not tier]
        today, call.cloud = call.cloud, neighbours.foreseeing(call.cloud, emptied=leaving)
        forecast.outcome, writes = scaling_tasks.scaling_group(call, tiers.seam, described=tiers.described), False
        neighbours.tell_kept(call.cloud, call.report, tiers.described)
        gone = [tier.name, *(it.tier.name for it in self._earlier(tier) if it.tier.absent)]
        if tier.launch_config:
            deletion = tiers.call(tier.launch_config, self._reader, check_mode=True)
            deletion.report = forecast.after
            writes = withdraw(deletion, after=gone)
        outside = tiers.seam(neighbours.foreseeing(today, emptied=gone))
        for name in (it for it in tiers.described if it != tier.name):
            is_last = len(gone) > len(leaving) and name not in self._forecasts
            told = forecast.after if is_last else Report()
            writes |= neighbours.release(outside, name, told, call.timeout, check_mode=True)
        forecast.idle = not writes and self._is_idle(forecast)

    def _is_idle(self, forecast: _Forecast) -> bool:
        """A run may store what no plan lists. It takes the lease for that, so one that ends without it is idle."""
        left = forecast.outcome.left if forecast.outcome else None
        if left is None or left.tracks or left.batches or forecast.report.steps:
            return False
        call = Call(forecast.call.params, False, Report())
        call.cloud = forecast.call.cloud
        with suppress(FlotillaError):
            carried_out(lambda it: scaling_tasks.scaling_group(it, self._without_lease), call)
            return True
        return False

    def _without_lease(self, cloud: Cloud) -> Outside:
        def refuse(*arguments: object, **options: object) -> NoReturn:
            raise FlotillaError("A survey writes nothing.")

        outside = self._tiers.seam(cloud)
        outside.lease = refuse  # type: ignore[method-assign]
        return outside

    def _judge(self, forecast: _Forecast) -> None:
        """Whether it is refused for a reason that the earlier tiers will not take away."""
        failure = forecast.failure
        if failure and not isinstance(failure, Refused):
            forecast.refused = failure.code in _BAD_INPUT and not forecast.call.report.steps
            failure.unchanged |= forecast.refused
            return
        earlier = self._earlier(forecast.tier)
        taken = [together.taken(it.outcome) if it.outcome else None for it in earlier]
        may_free = any(it is None or min(it.values(), default=0) < 0 for it in taken)
        if failure:
            outside = self._tiers.seam(forecast.call.cloud)
            forecast.refused = failure.code in _BAD_INPUT or (
                not may_free
                and failure.code in (Code.QUOTA, Code.BLOCKED)
                and (failure.code is Code.QUOTA or together.is_well(outside, forecast.tier.name))
            )
        elif forecast.outcome and None not in taken:
            total: Counter[str] = Counter()
            for each in taken:
                total.update(each)
            forecast.failure = together.shortfall(forecast.outcome, total)
            forecast.refused = forecast.failure is not None

    def _result(self, forecast: _Forecast, *, diff: bool) -> dict[str, Any]:
        call = Call({}, True, forecast.report, forecast.call.place)
        failure = forecast.failure and self._tiers.failure(forecast.tier, forecast.failure)
        shown = {"idle": forecast.idle and not failure, "refused": forecast.refused, "warnings": call.report.warnings}
        return {**result_of(call, failure, diff=diff), **shown}
