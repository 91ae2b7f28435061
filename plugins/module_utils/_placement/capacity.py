# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The hosts as Placement and the aggregates have them, at one look. It takes an admin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._cloud import hosts
from .._cloud.connection import Cloud
from .demands import Demand
from .model import RESOURCE_CLASSES, UNLIMITED, Misfit, Resources

_ANOTHER_HOST = "provide a host that has it"


class Capacity:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self.aggregates: dict[str, dict[int, Mapping[str, str]]] = {}  # host -> aggregate -> its metadata
        for aggregate in hosts.aggregates(cloud):
            for name in aggregate["hosts"]:
                self.aggregates.setdefault(name, {})[aggregate["id"]] = aggregate.get("metadata") or {}
        self._providers = {name: ids[0] for name, ids in hosts.providers(cloud).items() if len(ids) == 1}
        self._known = cloud.offers("placement")
        trees = hosts.stock(cloud, self._providers.values()) if self._known else {}
        self.stock = {name: trees[provider] for name, provider in self._providers.items() if provider in trees}
        self._misfits: dict[Demand, dict[str, Misfit]] = {}

    def free(self, host: str, devices: Sequence[str]) -> Resources:
        if not self._known:
            return (UNLIMITED,) * (len(RESOURCE_CLASSES) + len(devices))
        left = self.stock[host].free if host in self.stock else {}
        # Disk may come from a provider that hosts share. And a host with one kind of CPU only may serve both kinds of
        # flavor: Nova falls back from PCPU to VCPU, and an image can ask for PCPU unseen.
        fallback = UNLIMITED if left else 0
        return (*(left.get(name, fallback) for name in RESOURCE_CLASSES), *(left.get(name, 0) for name in devices))

    def misfits(self, demand: Demand) -> dict[str, Misfit]:
        """The hosts that could not serve it even with room made. Placement is asked once for each demand."""
        if demand not in self._misfits:
            offered = hosts.candidates(self._cloud, demand.query()) if self._known else None
            self._misfits[demand] = {
                name: misfit
                for name, stock in self.stock.items()
                if self._providers[name] not in (offered or ())
                if (misfit := _misfit(demand, stock, refused=offered is not None))
            }
        return self._misfits[demand]


def _misfit(demand: Demand, stock: hosts.Stock, *, refused: bool) -> Misfit | None:
    """Placement gives no reason for leaving a host out, and a lack of room is none that lasts."""
    for group, trait in demand.traits:
        if not trait.startswith("!") and trait not in stock.traits:
            return Misfit(f"it needs the trait {trait}, which is missing on", _ANOTHER_HOST)
        if trait.startswith("!") and not group and trait[1:] in stock.own_traits:
            return Misfit(f"it must not run with the trait {trait[1:]}, which is set on", "provide a host without it")
    totals = demand.totals()
    for name, amount in totals.items():
        if name not in RESOURCE_CLASSES and name not in stock.capacity:
            return Misfit(f"it needs {amount} {name}, and there is none on", _ANOTHER_HOST)
    if refused and all(stock.free.get(name, amount) >= amount for name, amount in totals.items()):
        asked = ", ".join(f"{amount} {name}" for name, amount in totals.items())
        return Misfit(
            f"Placement cannot allocate {asked} to one server on", "see to the max_unit and the devices of those hosts"
        )
    return None
