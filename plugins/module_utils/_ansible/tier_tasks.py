# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From the options of service_tiers to its operation."""

from __future__ import annotations

from .._core.errors import InvalidInput
from .._scaling.engine.outside import Outside
from .runner import Call
from .scaling_tasks import Seam
from .tier_act import act
from .tier_survey import Survey
from .tiers import LogIn, Tiers


def service_tiers(call: Call, seam: Seam = Outside, log_in: LogIn = lambda it: it.cloud, *, diff: bool = False) -> None:
    tiers, name = Tiers(call, seam, log_in), call.params["act"]
    acting = next((it for it in tiers.all if it.name == name), None)
    if name and not acting:
        raise InvalidInput(f"`act` names '{name}', which is not among `tiers`.")
    if name and acting and not call.check_mode:
        act(call, tiers, acting)
        return
    results = Survey(tiers).results(diff=diff)
    call.report.values |= {
        "tiers": results,
        "changed": call.check_mode and any(it["changed"] for it in results.values()),
    }
    for result in results.values():
        for warning in result["warnings"] if call.check_mode or result["idle"] else ():  # or else its turn gives them
            call.report.warn(warning)
