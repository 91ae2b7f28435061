# SPDX-License-Identifier: GPL-3.0-or-later
"""Octavia's API, with providers that forward traffic on loopback."""

import logging
import os
import sys

from ..layout import Layout
from ..settings import PROVIDERS, Settings
from . import sqlite
from .server import serve


def run(layout: Layout, settings: Settings) -> None:
    logging.getLogger("openstack").disabled = True  # three warnings for each look at a subnet
    sqlite.prepare()
    sqlite.honour_for_update()
    _announce_providers(layout)
    from octavia.api import app

    from . import balancer_driver

    _show_flat_as_ovn()
    is_new = not layout.database("octavia").exists()
    application = app.setup_app(argv=["octavia", "--config-file", str(layout.config("octavia"))])
    if is_new:
        _create_schema()
    balancer_driver.start(layout)
    serve(layout, settings, "octavia", application)


def _announce_providers(layout: Layout) -> None:
    """As entry points, with nothing installed."""
    plugins = layout.run / "plugins"
    package = plugins / "loopback_provider-0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: loopback-provider\nVersion: 0\n")
    drivers = "".join(f"{name} = {__package__}.balancer_driver:Driver\n" for name in (*PROVIDERS, "ovn"))
    (package / "entry_points.txt").write_text(f"[octavia.api.drivers]\n{drivers}")
    os.environ["XDG_CACHE_HOME"] = str(plugins)  # where stevedore caches them
    sys.path.append(str(plugins))


def _show_flat_as_ovn() -> None:
    """Its provider's name is all that tells a client that a load balancer is OVN's."""
    from octavia.api.v2.controllers.load_balancer import LoadBalancersController

    choose = LoadBalancersController._get_provider

    def renamed(*arguments: object) -> object:
        chosen = choose(*arguments)
        return "ovn" if chosen == PROVIDERS[1] else chosen

    LoadBalancersController._get_provider = renamed


def _create_schema() -> None:
    """From the models, as the migrations need MySQL. Those also fill the tables of allowed values."""
    from octavia.common import constants
    from octavia.db import api, base_models, models

    base_models.BASE.metadata.create_all(api.get_engine())
    allowed = {
        models.ProvisioningStatus: constants.SUPPORTED_PROVISIONING_STATUSES,
        models.OperatingStatus: constants.SUPPORTED_OPERATING_STATUSES,
        models.Protocol: constants.SUPPORTED_PROTOCOLS,
        models.Algorithm: constants.SUPPORTED_LB_ALGORITHMS,
        models.HealthMonitorType: constants.SUPPORTED_HEALTH_MONITOR_TYPES,
        models.SessionPersistenceType: constants.SUPPORTED_SP_TYPES,
        models.L7PolicyAction: constants.SUPPORTED_L7POLICY_ACTIONS,
        models.LBTopology: constants.SUPPORTED_LB_TOPOLOGIES,
        models.ClientAuthenticationMode: constants.SUPPORTED_CLIENT_AUTH_MODES,
    }
    with api.session().begin() as session:
        session.add_all(table(name=name) for table, names in allowed.items() for name in set(names))
