# SPDX-License-Identifier: GPL-3.0-or-later
"""oslo.messaging's in-memory transport, made to wake its listeners."""

import threading
import time
from types import SimpleNamespace
from typing import Any


class _Listener(threading.local):
    def __init__(self) -> None:
        self.bell = threading.Event()


def deliver_at_once() -> None:
    """The stock listeners look for messages every 50 ms, which delays each of the many calls in a boot."""
    from oslo_messaging._drivers import impl_fake

    exchange, own = impl_fake.FakeExchange, _Listener()
    deliver, poll = exchange.deliver_message, exchange.poll
    bells: dict[tuple[str, str | None], set[threading.Event]] = {}

    def subscribe_and_poll(queues: Any, target: Any, pool: Any) -> Any:
        for server in (target.server, None):
            bells.setdefault((target.topic, server), set()).add(own.bell)
        return poll(queues, target, pool)

    def deliver_and_wake(queues: Any, topic: str, *message: Any, server: str | None = None, **options: Any) -> None:
        deliver(queues, topic, *message, server=server, **options)
        for bell in list(bells.get((topic, server), ())):
            bell.set()

    def sleep_until_delivery(_seconds: float) -> None:
        own.bell.wait(1)
        own.bell.clear()

    exchange.deliver_message, exchange.poll = deliver_and_wake, subscribe_and_poll
    impl_fake.time = SimpleNamespace(time=time.time, sleep=sleep_until_delivery)
