# SPDX-License-Identifier: GPL-3.0-or-later
"""oslo.messaging's in-memory transport, made to wake its listeners."""

import threading
import time
from types import SimpleNamespace
from typing import Any


def deliver_at_once() -> None:
    """The stock listeners look for messages every 50 ms, which delays each of the many calls in a boot."""
    from oslo_messaging._drivers import impl_fake

    arrival = threading.Condition()
    seen = threading.local()
    delivered = 0
    deliver = impl_fake.FakeExchange.deliver_message

    def deliver_and_wake(*args: Any, **kwargs: Any) -> None:
        nonlocal delivered
        deliver(*args, **kwargs)
        with arrival:
            delivered += 1
            arrival.notify_all()

    def sleep_until_delivery(_seconds: float) -> None:
        with arrival:
            arrival.wait_for(lambda: getattr(seen, "count", None) != delivered, timeout=1)
            seen.count = delivered

    impl_fake.FakeExchange.deliver_message = deliver_and_wake
    impl_fake.time = SimpleNamespace(time=time.time, sleep=sleep_until_delivery)
