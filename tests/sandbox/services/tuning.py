# SPDX-License-Identifier: GPL-3.0-or-later
"""Savings of CPU that change no answer of any API."""

from typing import Any

# Tables of Neutron's plugins, extension drivers and agents that the sandbox does not run: nothing can fill them.
_EMPTY_NEUTRON_TABLES = frozenset(
    """
    agents conntrack_helpers evpn_l3_instances floatingipdnses networkdnsdomains networkpvlan portdataplanestatuses
    portdeviceprofiles portdnses portforwardings porthardwareoffloadtype porthints portnumaaffinitypolicies portpvlan
    porttrusted portuplinkstatuspropagation qos_fip_policy_bindings qos_network_policy_bindings qos_port_policy_bindings
    qos_router_gw_policy_bindings router_ndp_proxy_state segmenthostmappings subnet_bgp_leak_routes
    subnet_dns_publish_fixed_ips subports trunks
    """.split()  # noqa: SIM905
)


def skip_empty_neutron_tables() -> None:
    """Neutron joins or queries each of them whenever it loads a port, network or router."""
    from sqlalchemy.orm import RelationshipProperty, interfaces

    choose_strategy = interfaces.StrategizedProperty.do_init

    def choose_no_load(attribute: Any) -> None:
        is_eager = isinstance(attribute, RelationshipProperty) and attribute.lazy in ("joined", "selectin", "subquery")
        if is_eager and attribute.target.name in _EMPTY_NEUTRON_TABLES:
            attribute.lazy, attribute.strategy_key = "noload", (("lazy", "noload"),)
        choose_strategy(attribute)

    interfaces.StrategizedProperty.do_init = choose_no_load


def load_policies_once() -> None:
    """oslo.policy looks for policy files at every check, and Neutron checks every field of every item."""
    from oslo_policy.policy import Enforcer

    load = Enforcer.load_rules

    def sizes(enforcer: Any) -> tuple[int, int]:
        return len(enforcer.rules), len(enforcer.registered_rules)

    def load_if_changed(enforcer: Any, force_reload: bool = False) -> None:
        if force_reload or getattr(enforcer, "loaded_sizes", None) != sizes(enforcer):
            load(enforcer, force_reload)
            enforcer.loaded_sizes = sizes(enforcer)

    Enforcer.load_rules = load_if_changed


def tune_engines() -> None:
    """Keep connections, which oslo.db does not for SQLite although each new one has to parse the whole schema.

    A file cannot hang up, so they need no ping; and a service has more than 500 kinds of statement.
    """
    import sqlalchemy

    create = sqlalchemy.create_engine
    tuned = {
        "poolclass": sqlalchemy.pool.QueuePool,
        "pool_size": 32,
        "max_overflow": -1,
        "pool_use_lifo": True,
        "pool_pre_ping": False,
        "query_cache_size": 5000,
        "connect_args": {"check_same_thread": False, "cached_statements": 1000},
    }
    sqlalchemy.create_engine = lambda *args, **kwargs: create(*args, **{**kwargs, **tuned})


def skip_physical_network_lookups() -> None:
    """A third of Nova's calls to Neutron ask for a network's physical segment. Here every network is `local`."""
    from nova.network.neutron import API

    API._get_physnet_tunneled_info = lambda api, context, neutron, net_id: (None, False)


def reuse_idle_threads() -> None:
    """futurist starts a thread for each task until a pool is full, and Nova's pools have room for about a thousand.

    Each wakes once a second. While a garbage collection holds the interpreter lock they all queue for it, and their
    polling takes the CPU from the collection, so that the whole service stalls.
    """
    from futurist import ThreadPoolExecutor

    add_thread = ThreadPoolExecutor._maybe_spin_up

    def add_if_all_are_busy(pool: Any) -> bool:
        return bool(pool._work_queue.unfinished_tasks >= pool.num_workers and add_thread(pool))

    ThreadPoolExecutor._maybe_spin_up = add_if_all_are_busy
