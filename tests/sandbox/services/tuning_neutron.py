# SPDX-License-Identifier: GPL-3.0-or-later
"""Savings of Neutron's CPU that change no answer of its API."""

import operator
from functools import cache
from typing import Any

from sqlalchemy.orm import RelationshipProperty, interfaces, strategies

from .sqlite import raw_rows

# Tables of Neutron's plugins, extension drivers and agents that the sandbox does not run: nothing can fill them.
_EMPTY_TABLES = frozenset(
    """
    agents conntrack_helpers evpn_l3_instances networkpvlan portdataplanestatuses
    portdeviceprofiles portforwardings porthardwareoffloadtype porthints portnumaaffinitypolicies portpvlan
    porttrusted portuplinkstatuspropagation qos_fip_policy_bindings qos_network_policy_bindings qos_port_policy_bindings
    qos_router_gw_policy_bindings router_ndp_proxy_state segmenthostmappings subnet_bgp_leak_routes
    subports trunks
    """.split()  # noqa: SIM905
)
_DNS_TABLES = frozenset({"floatingipdnses", "networkdnsdomains", "portdnses", "subnet_dns_publish_fixed_ips"})


def apply(*, old: bool, dns: bool) -> None:
    """Call it before Neutron's models are imported."""
    _skip_empty_tables(_EMPTY_TABLES if dns else _EMPTY_TABLES | _DNS_TABLES)
    if old:
        return
    _skip_empty_collections()
    _skip_routed_segments()
    _read_default_group_directly()


def _skip_empty_tables(tables: frozenset[str]) -> None:
    """Neutron joins or queries each of them whenever it loads a port, network or router."""
    choose_strategy = interfaces.StrategizedProperty.do_init

    def choose_no_load(attribute: Any) -> None:
        is_eager = isinstance(attribute, RelationshipProperty) and attribute.lazy in ("joined", "selectin", "subquery")
        if is_eager and attribute.target.name in tables:
            attribute.lazy, attribute.strategy_key = "noload", (("lazy", "noload"),)
        choose_strategy(attribute)

    interfaces.StrategizedProperty.do_init = choose_no_load


def _skip_empty_collections() -> None:
    """Each collection of an item takes a query, and most are empty, which SQLite can tell far sooner than the ORM."""
    load = strategies._SelectInLoader._load_for_path

    def load_if_any(loader: Any, context: Any, path: Any, states: Any, load_only: Any, *rest: Any) -> None:
        if load_only or not _is_empty(loader.parent_property, context.session, [state for state, _overwrite in states]):
            load(loader, context, path, states, load_only, *rest)
            return
        for state, overwrite in states:
            if overwrite or loader.key not in state.dict:
                state.get_impl(loader.key).set_committed_value(state, state.dict, () if loader.uselist else None)

    strategies._SelectInLoader._load_for_path = load_if_any


def _is_empty(relationship: Any, session: Any, parents: list[Any]) -> bool:
    """False also where that cannot be told cheaply."""
    if not (link := _link(relationship)) or session.new or len(parents) > 500:
        return False
    attribute, column = link
    keys = [parent.dict.get(attribute) for parent in parents]
    query = f'SELECT 1 FROM "{column.table.name}" WHERE "{column.name}" IN ({",".join("?" * len(keys))}) LIMIT 1'
    return None not in keys and not raw_rows(session, query, *keys)


@cache
def _link(relationship: Any) -> tuple[str, Any] | None:
    """The parent's attribute and the children's column, if their being equal is all that joins them."""
    if relationship.secondary is not None or getattr(relationship.primaryjoin, "operator", None) is not operator.eq:
        return None
    [(local, remote)] = relationship.local_remote_pairs
    return relationship.parent.get_property_by_column(local).key, remote


def _skip_routed_segments() -> None:
    """A port's whole subnet is loaded to learn its segment, which it cannot have without the plugin `segments`."""
    from neutron.services.segments.plugin import NovaSegmentNotifier

    NovaSegmentNotifier._does_port_require_nova_inventory_update = lambda notifier, port: False
    NovaSegmentNotifier._send_notifications = lambda notifier, events: None


def _read_default_group_directly() -> None:
    """Each write of a port loads the project's default security group with its rules, only for its id."""
    from neutron.db.securitygroups_db import SecurityGroupDbMixin
    from neutron_lib.db.api import CONTEXT_READER

    def default_group(plugin: Any, context: Any, project_id: str) -> str | None:
        query = "SELECT security_group_id FROM default_security_group WHERE project_id = ?"
        with CONTEXT_READER.using(context) as session:
            session.flush()
            return next((str(group) for (group,) in raw_rows(session, query, project_id)), None)

    SecurityGroupDbMixin._get_default_sg_id = default_group
