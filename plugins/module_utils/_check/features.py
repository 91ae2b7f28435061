# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Each feature, and what it needs of a cloud and of the credentials. Pure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .findings import Findings, Obstacle

Need = Callable[[Findings], Obstacle | None]


@dataclass(frozen=True)
class Feature:
    name: str
    covers: str
    rests_on: str | None
    needs: Sequence[Need] = ()
    """Without these it is not usable. The first that fails is the reason."""
    wants: Sequence[Need] = ()
    """Without these it is usable in part."""


@dataclass(frozen=True)
class Verdict:
    feature: Feature
    obstacle: Obstacle | None
    limits: tuple[Obstacle, ...] = ()
    inherited: bool = False
    """The obstacle is that of the feature that this one rests on."""


def judge(findings: Findings) -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = {}
    for feature in FEATURES:
        if feature.rests_on and (beneath := verdicts[feature.rests_on].obstacle):
            verdicts[feature.name] = Verdict(feature, beneath, inherited=True)
        elif obstacle := next(_unmet(feature.needs, findings), None):
            verdicts[feature.name] = Verdict(feature, obstacle)
        else:
            verdicts[feature.name] = Verdict(feature, None, tuple(_unmet(feature.wants, findings)))
    return verdicts


def _unmet(needs: Sequence[Need], findings: Findings) -> Iterator[Obstacle]:
    return filter(None, (need(findings) for need in needs))


def _service(kind: str, instead: str = "") -> Need:
    def need(findings: Findings) -> Obstacle | None:
        found = findings.services[kind]
        if not found.listed:
            reason = f"The catalog lists no {found.name} for this region and interface."
            return Obstacle(reason, instead or "Check `region_name` and `interface`.")
        return Obstacle(found.error, "") if found.error else None

    return need


def _working_if_listed(kind: str) -> Need:
    return lambda it: _service(kind)(it) if it.services[kind].listed else None


def _version(kind: str, version: str, purpose: str, instead: str = "") -> Need:
    def need(findings: Findings) -> Obstacle | None:
        found = findings.services[kind]
        reason = f"{purpose} needs {found.name}'s API {version}, and this cloud has {found.version}."
        return Obstacle(reason, instead) if found.version and not found.reaches(version) else None

    return need


def _lacks(findings: Findings, alias: str) -> bool:
    return findings.extensions is not None and alias not in findings.extensions


def _extension(alias: str, instead: str) -> Need:
    return lambda it: Obstacle(f"Neutron lacks the extension `{alias}`.", instead) if _lacks(it, alias) else None


def _reads(*listings: str) -> Need:
    return lambda it: next(filter(None, map(it.unreadable.get, listings)), None)


def _reads_if(alias: str, listing: str) -> Need:
    return lambda it: None if _lacks(it, alias) else it.unreadable.get(listing)


def _some(listing: str, remedy: str) -> Need:
    return lambda it: Obstacle(f"The project sees no {listing}.", remedy) if it.counts.get(listing) == 0 else None


def _quota(name: str, free: int = 1) -> Need:
    def need(findings: Findings) -> Obstacle | None:
        limit, used = findings.quotas.get(name, (free, 0))
        reason = f"The quota `{name}` has {used} of {limit} in use, and {free} must be free."
        return Obstacle(reason, "Free some, or have it raised.") if limit - used < free else None

    return need


def _writes(findings: Findings) -> Obstacle | None:
    """Clouds give the role that may write many names, so only `reader` is known not to."""
    if findings.roles <= {"reader"} and not (findings.probed and findings.probe_failure is None):
        return Obstacle("These credentials have only the role `reader`.", "Ask for the role `member` in this project.")
    return None


def _migrates(findings: Findings) -> Obstacle | None:
    if "hosts" not in findings.unreadable:
        return findings.unreadable.get("hypervisors")
    if "migrations" not in findings.unreadable:
        return None
    return Obstacle(
        "These credentials may not migrate servers.",
        "Use the role `admin` or, from Nova 32 (2025.2), `manager`. A member can move a server by shelving it.",
    )


def _names_hosts(findings: Findings) -> Obstacle | None:
    reason = "Without the role `admin` no host can be named, so the scheduler chooses."
    return Obstacle(reason, "") if "hosts" in findings.unreadable else None


def _large_server_groups(findings: Findings) -> Obstacle | None:
    limit, _used = findings.quotas.get("server_group_members", (0, 0))
    reason = f"The quota `server_group_members` allows a group with a policy {limit} members."
    return Obstacle(reason, "For more, have it raised.") if limit else None


FEATURES = (
    Feature(
        "inventory",
        "the inventory, the playbook `status` and the info modules",
        None,
        (
            *(_service(kind) for kind in ("compute", "network", "image")),
            _version("image", "2.7", "Keeping records as hidden images"),
            _extension("standard-attr-description", "Without descriptions, ports and addresses cannot be marked."),
            _reads("records", "servers", "server groups", "ports"),
            _reads_if("router", "floating IPs"),
            _reads_if("security-group", "security groups"),
        ),
    ),
    Feature(
        "scaling",
        "groups, launch configurations, rollouts, healing and autoscaling",
        "inventory",
        (
            _writes,
            _quota("images", 3),
            lambda it: it.probe_failure,
            _reads("flavors", "networks"),
            _some("flavors", "Ask the cloud's operator for one."),
            _some("networks", "Create a network with a subnet."),
        ),
        [_quota(name) for name in ("instances", "cores", "ram", "ports")],
    ),
    Feature(
        "userdata",
        "`userdata` and `vars`, stored encrypted",
        "scaling",
        (lambda it: it.secrecy.no_key,),
        (lambda it: it.secrecy.key_shown, lambda it: it.secrecy.userdata_shown),
    ),
    Feature(
        "floating_ips",
        "`floating_ip`",
        "scaling",
        (
            _extension("router", "Leave `floating_ip` out, and reach the members at their fixed addresses."),
            _some("external networks", "Ask the cloud's operator for access to one."),
        ),
        (_quota("floating_ips"),),
    ),
    Feature(
        "security_groups",
        "`security_groups` and `security_group_rules`",
        "scaling",
        (_extension("security-group", "Leave both options out, and filter traffic on the members."),),
        (_quota("security_groups"), _quota("security_group_rules", 3)),
    ),
    Feature(
        "address_pairs",
        "a NIC's `allowed_address_pairs`",
        "scaling",
        (_extension("allowed-address-pairs", "Leave the option out."),),
    ),
    Feature("placement", "`placement`", "scaling", (), (_quota("server_groups"), _large_server_groups)),
    Feature(
        "volumes",
        "boot and data volumes",
        "scaling",
        (_service("block-storage", "Boot from an image, and leave `volumes` out."), _reads("volumes")),
        (
            _quota("volumes"),
            _quota("gigabytes"),
            _version("block-storage", "3.42", "Extending a volume in use"),
            _version("compute", "2.85", "Saving a volume that was attached by hand and set to go with its server"),
        ),
    ),
    Feature("snapshots", "`scaling_group_snapshot`", "volumes", (), (_quota("snapshots"),)),
    Feature(
        "load_balancers",
        "`load_balancers`, and the health check `load_balancer`",
        "scaling",
        (
            _service("load-balancer", "Register the members from a role."),
            _version("load-balancer", "2.11", "Adding members in a batch", "Register the members from a role."),
            _reads("pools"),
        ),
        (_some("pools", "Create a load balancer with a pool first."), _quota("pool_members")),
    ),
    Feature(
        "dns",
        "`dns`",
        "scaling",
        (_service("dns", "Publish the members' names from a role."), _reads("zones")),
        (_some("zones", "Create a zone first."),),
    ),
    Feature(
        "heat_stacks",
        "adopting a Heat stack",
        "scaling",
        (_service("orchestration", "Adopt the servers by name."), _reads("stacks")),
    ),
    Feature("audit", "the audit of server groups", None, (_service("compute"), _reads("servers", "server groups"))),
    Feature("resize", "`server_resize`", "audit", (_writes,)),
    Feature("migrate", "`server_migrate`, and repairs of placement", "audit", (_migrates, _writes), (_names_hosts,)),
    Feature(
        "drain",
        "draining, maintaining and balancing hosts",
        "audit",
        (
            _reads("hosts", "hypervisors"),
            _writes,
            _working_if_listed("placement"),
            _version("placement", "1.29", "Reading the hosts' capacity"),
            _reads("capacity"),
        ),
        (
            _service("placement", "Capacity is left to Nova, and hosts cannot be balanced."),
            _version("compute", "2.91", "Unshelving an affinity group onto a named host", "The scheduler chooses."),
            _version("compute", "2.96", "Planning for zone pins", "Nova refuses other zones' hosts one by one."),
        ),
    ),
)
