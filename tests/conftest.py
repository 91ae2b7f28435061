# SPDX-License-Identifier: GPL-3.0-or-later
"""Settings for all tests."""


def pytest_collection_modifyitems(items):
    """Exclusive tests go last: each one idles the other workers, which matters least when they have run out."""
    items.sort(key=lambda item: item.get_closest_marker("exclusive") is not None)
