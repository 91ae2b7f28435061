# SPDX-License-Identifier: GPL-3.0-or-later
"""How a simulated guest loses its power, and a stop that never reaches a host that is down."""

import time
from typing import Any

from nova import objects
from nova.compute import rpcapi

from ..faults import hits
from ..layout import Layout
from . import live_faults

_PATIENCE_SECONDS = 3
"""It stands for Nova's `shutdown_timeout`."""


def note(layout: Layout, instance: Any, ending: str) -> None:
    path = layout.ending(instance.uuid)
    path.parent.mkdir(exist_ok=True)
    path.write_text(ending)


def shut_down(layout: Layout, instance: Any, timeout: int) -> None:
    """As libvirt does: ask the guest, and cut its power once the timeout is over."""
    ignored = hits(live_faults.current(layout, instance.project_id).ignore_shutdown, instance.display_name)
    if ignored:
        time.sleep(min(timeout, _PATIENCE_SECONDS))
    note(layout, instance, "cut" if not timeout else "timeout" if ignored else "clean")


def keep_stops_from_down_hosts() -> None:
    """The server stays `powering-off`. Nova itself stops it when that compute service starts again."""
    send = rpcapi.ComputeAPI.stop_instance

    def unless_down(api: Any, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        if not objects.Service.get_by_compute_host(context.elevated(), instance.host).forced_down:
            send(api, context, instance, *args, **kwargs)

    rpcapi.ComputeAPI.stop_instance = unless_down
