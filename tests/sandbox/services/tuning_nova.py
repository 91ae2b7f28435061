# SPDX-License-Identifier: GPL-3.0-or-later
"""Savings of Nova's CPU that change no answer of its API."""

import json
import threading
from datetime import UTC, datetime
from functools import cache
from typing import Any

from nova.api.validation import validators
from nova.db.main import api as db
from nova.db.main import models
from nova.network import neutron, security_group_api
from nova.objects import service
from nova.servicegroup.drivers.db import DbDriver
from oslo_versionedobjects.base import VersionedObject
from sqlalchemy import orm

from ..faults import hits
from ..layout import Layout
from . import live_faults
from .databases import Databases

_GROUPS_OF_SERVERS = """
    SELECT port.device_id, coalesce(nullif(sg.name, ''), sg.id), port.project_id, sg.project_id
    FROM ports port
    JOIN securitygroupportbindings binding ON binding.port_id = port.id
    JOIN securitygroups sg ON sg.id = binding.security_group_id
    WHERE port.device_id IN (SELECT value FROM json_each(?))
    ORDER BY port.id, sg.id
"""


def apply(layout: Layout, *, old: bool) -> None:
    _skip_physical_network_lookups()
    _read_security_groups_directly(layout)
    _write_heartbeats_directly(layout)
    _remember_service_versions()
    if not old:
        _load_a_server_in_one_query()
        _build_validators_once()
    _find_changes_directly()


def _skip_physical_network_lookups() -> None:
    """A third of Nova's calls to Neutron ask for a network's physical segment. Here every network is `local`."""
    neutron.API._get_physnet_tunneled_info = lambda api, context, client, net_id: (None, False)


def _read_security_groups_directly(layout: Layout) -> None:
    """Showing a server takes two calls to Neutron for the names of its groups, and every wait shows it many times."""
    ask_neutron = security_group_api.get_instances_security_groups_bindings
    database, turn = cache(lambda: Databases(layout).connect("neutron")), threading.Lock()

    def bindings(context: Any, servers: list[Any], detailed: bool = False) -> Any:
        with turn:
            rows = database().execute(_GROUPS_OF_SERVERS, [json.dumps([it["id"] for it in servers])]).fetchall()
        foreign = {project for row in rows for project in row[2:]} - {context.project_id}
        if detailed or (foreign and not context.is_admin):  # Neutron's policy decides what is seen of those
            return ask_neutron(context, servers, detailed)
        found: dict[str, list[dict[str, str]]] = {}
        for server, name, *_projects in rows:
            found.setdefault(server, []).append({"name": name})
        return found

    security_group_api.get_instances_security_groups_bindings = bindings


def _load_a_server_in_one_query() -> None:
    """Nova takes three, which it builds anew each time, and joins the security groups of nova-network."""
    server = models.Instance

    @cache
    def options(columns: frozenset[str]) -> list[Any]:
        unwanted = {"metadata", "system_metadata"} - columns | {"security_groups"}
        chosen = [orm.noload(getattr(server, name)) for name in sorted(unwanted)]
        for name in sorted(columns - unwanted | {"info_cache"}):
            relation, _dot, column = name.partition(".")
            joined = orm.joinedload(getattr(server, relation))
            chosen.append(joined.undefer(getattr(models.InstanceExtra, column)) if column else joined)
        return chosen

    def build(context: Any, columns_to_join: list[str] | None = None) -> Any:
        columns = frozenset(["metadata", "system_metadata"] if columns_to_join is None else columns_to_join)
        return db.model_query(context, server, project_only=True).options(*options(columns))

    db._build_instance_get = build


def _write_heartbeats_directly(layout: Layout) -> None:
    """A forced-down host stands for one that died long ago, unless the fault `unfenced` names it."""

    def report(driver: Any, running: Any) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f")
        update = "UPDATE services SET report_count = report_count + 1, updated_at = ?, last_seen_up = ? WHERE id = ?"
        with db.get_engine().begin() as connection:
            connection.exec_driver_sql(update, (now, now, running.service_ref.id))
            if not hits(live_faults.current(layout, None).unfenced, running.host):
                backdate = "UPDATE services SET updated_at = '2020-01-01 00:00:00.000000' WHERE id = ? AND forced_down"
                connection.exec_driver_sql(backdate, (running.service_ref.id,))

    DbDriver._report_state = report


def _remember_service_versions() -> None:
    """All hosts run one release, but Nova asks each cell for the oldest even when it only shows a server group."""
    ask = service.get_minimum_version_all_cells
    known: dict[tuple[str, ...], int] = {}

    def minimum(context: Any, binaries: list[str], require_all: bool = False) -> Any:
        key = tuple(binaries)
        if not known.get(key):
            known[key] = ask(context, binaries, require_all)
        return known[key]

    service.get_minimum_version_all_cells = minimum


def _build_validators_once() -> None:
    """Nova defines a class for each request that it validates."""
    build, classes = validators._SchemaValidator.__init__, {}

    def reuse(validator: Any, schema: Any, relax_additional_properties: bool = False, is_body: bool = True) -> None:
        if relax_additional_properties not in classes:
            build(validator, schema, relax_additional_properties, is_body)
            classes[relax_additional_properties] = type(validator.validator)
        validator.is_body = is_body
        validator.validator = classes[relax_additional_properties](schema, format_checker=validators._FORMAT_CHECKER)

    validators._SchemaValidator.__init__ = reuse


def _find_changes_directly() -> None:
    """Each save asks all nested objects what has changed, and each lists its fields anew for every one of them."""

    def changed(item: Any) -> set[str]:
        held = vars(item).copy().items()
        nested = [(key.removeprefix("_obj_"), value) for key, value in held if isinstance(value, VersionedObject)]
        found = {name for name, value in nested if name in item.fields and value.obj_what_changed()}
        return found.union(name for name in item._changed_fields if name in item.fields)

    VersionedObject.obj_what_changed = changed
