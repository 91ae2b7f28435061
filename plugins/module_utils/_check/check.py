# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The task `cloud_check`: look, probe if asked, judge, and tell."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from .._cloud.connection import Cloud
from .._core.report import Report
from . import secrecy
from .features import Verdict, judge
from .findings import Findings, Found, Obstacle
from .probe import probe
from .survey import survey

_PROBE = {
    "passed": "Probe: passed. A record was written, guarded against a second writer, dated rightly and removed.",
    "failed": "Probe: failed.",
    "skipped": "Probe: not run, so the right to write is judged by the roles alone.",
}


def check(cloud: Cloud, report: Report, *, probes: bool, timeout: float) -> None:
    findings = survey(cloud)
    secrets = None
    if probes and "records" in findings.counts:
        failure, secrets = probe(cloud, timeout)
        findings = replace(findings, probed=True, probe_failure=failure)
    findings = replace(findings, secrecy=secrets or secrecy.look(cloud))
    verdicts = judge(findings)
    outcome = "failed" if findings.probe_failure else "passed" if findings.probed else "skipped"
    report.values |= {
        "project_id": cloud.project_id,
        "user": cloud.user_name,
        "region": cloud.region,
        "roles": sorted(findings.roles),
        "services": {
            kind: {"name": it.name, "listed": it.listed, "version": it.version or None, "error": it.error or None}
            for kind, it in findings.services.items()
        },
        "extensions": sorted(findings.extensions or ()),
        "quotas": {name: {"limit": limit, "used": used} for name, (limit, used) in findings.quotas.items()},
        "probe": outcome,
        "readers_see_userdata": _readers_see_userdata(findings),
        "features": {
            name: {
                "usable": it.obstacle is None,
                "reason": it.obstacle.reason if it.obstacle else None,
                "remedy": (it.obstacle.remedy or None) if it.obstacle else None,
                "limits": [_told(limit) for limit in it.limits],
            }
            for name, it in verdicts.items()
        },
    }
    report.summary += _summary(cloud, findings, verdicts, outcome)


def _readers_see_userdata(findings: Findings) -> bool | None:
    found = findings.secrecy
    return bool(found.key_shown or found.userdata_shown) if found.tried else None


def _summary(cloud: Cloud, findings: Findings, verdicts: Mapping[str, Verdict], outcome: str) -> Iterator[str]:
    region = f", region {cloud.region}" if cloud.region else ""
    yield f"User {cloud.user_name} in project {cloud.project_name}{region}. Roles: {', '.join(sorted(findings.roles))}."
    yield f"Services: {', '.join(_named(it) for it in findings.services.values() if it.listed)}."
    quotas = ", ".join(f"{name} {used} of {limit}" for name, (limit, used) in findings.quotas.items())
    yield f"Quotas in use: {quotas}." if quotas else "Quotas: the cloud shows no limit."
    failure = findings.probe_failure
    yield f"{_PROBE[outcome]} {_told(failure)}" if failure else _PROBE[outcome]
    if findings.secrecy.tried:
        leaks = filter(None, (findings.secrecy.key_shown, findings.secrecy.userdata_shown))
        yield f"Asked as a reader: {' '.join(it.reason for it in leaks) or 'no way to the userdata was found.'}"
    for name, it in verdicts.items():
        if it.obstacle is None:
            yield f"yes  {name}: {it.feature.covers}"
            yield from (f"       but: {_told(limit)}" for limit in it.limits)
        elif it.inherited:
            yield f"NO   {name}: it needs {it.feature.rests_on}."
        else:
            yield f"NO   {name}: {'the probe failed.' if it.obstacle is failure else _told(it.obstacle)}"


def _named(service: Found) -> str:
    return f"{service.name} {'(failing)' if service.error else service.version}".strip()


def _told(obstacle: Obstacle) -> str:
    return f"{obstacle.reason} {obstacle.remedy}".strip()
