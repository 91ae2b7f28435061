# SPDX-License-Identifier: GPL-3.0-or-later
"""Designate's API, central, worker, producer and mdns in one process. The pool's only nameserver is mdns itself."""

import os
import sqlite3
from contextlib import closing
from typing import Any

from ..layout import Layout
from ..settings import Settings
from . import rpc, sqlite
from .server import serve


def run(layout: Layout, settings: Settings) -> None:
    sqlite.prepare()
    sqlite.honour_for_update()
    import designate.cmd  # noqa: F401  (chooses threads over eventlet)
    from designate.api import wsgi
    from designate.manage.database import DatabaseCommands

    is_new = not layout.database("designate").exists()
    os.environ["OS_DESIGNATE_CONFIG_DIR"] = str(layout.run)
    (layout.run / "api-paste.ini").symlink_to(layout.venv / "etc/designate/api-paste.ini")
    application = wsgi.init_application()
    if is_new:
        DatabaseCommands().sync()
        _cascade(layout)
    rpc.deliver_at_once()
    _start_services(settings.port_of("nameserver"))
    serve(layout, settings, "designate", application)


def _cascade(layout: Layout) -> None:
    """SQLite ignores ON DELETE CASCADE here, so deleted records would count against quotas and hide new PTRs."""
    with closing(sqlite3.connect(layout.database("designate"))) as database:
        database.execute(
            "CREATE TRIGGER recordset_deleted AFTER DELETE ON recordsets BEGIN "
            "DELETE FROM records WHERE recordset_id = OLD.id; END"
        )


def _start_services(port: int) -> None:
    import dns.resolver
    from designate.mdns import service as mdns
    from designate.producer import service as producer
    from designate.worker import service as worker

    resolver = dns.resolver.default_resolver = dns.resolver.Resolver(configure=False)
    resolver.port, resolver.nameservers = port, ["127.0.0.1"]
    central = _central()
    central.start()
    _set_pool(central, {"host": "127.0.0.1", "port": port})
    for part in (mdns, worker, producer):
        part.Service().start()


def _central() -> Any:
    from designate import exceptions
    from designate.central import service
    from designate.common.decorators.rpc import expected_exceptions

    def create_zone(central: Any, context: Any, zone: Any) -> Any:
        if zone.obj_attr_is_set("type") and zone.type == "SECONDARY":  # it would call the masters that it names
            raise exceptions.BadRequest("The sandbox has no secondary zones.")
        return create(central, context, zone)

    create, service.Service.create_zone = service.Service.create_zone, expected_exceptions()(create_zone)
    return service.Service()


def _set_pool(central: Any, nameserver: dict[str, Any]) -> None:
    from designate.context import DesignateContext
    from designate.objects.adapters import DesignateAdapter
    from oslo_config import cfg

    admin = DesignateContext.get_admin_context(all_tenants=True)
    pool = {
        "ns_records": [{"hostname": "ns.sandbox.test.", "priority": 1}],
        "nameservers": [nameserver],
        "targets": [{"type": "fake", "masters": [nameserver], "options": nameserver}],
    }
    default = central.get_pool(admin, cfg.CONF["service:central"].default_pool_id)
    central.update_pool(admin, DesignateAdapter.parse("YAML", pool, default))
