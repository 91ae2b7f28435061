# SPDX-License-Identifier: GPL-3.0-or-later
"""The released commits, and which tests run with which."""

import pytest

FIRST, SECOND = "b01e54d", "24a5bcd"


def with_releases(first=None, second=None):
    """Runs a test once for each release that is given `main`, or the marker `more` or `soak`."""
    suites = {release: it for release, it in ((FIRST, first), (SECOND, second)) if it}
    marks = {release: [] if it == "main" else getattr(pytest.mark, it) for release, it in suites.items()}
    return pytest.mark.parametrize("release", [pytest.param(release, marks=it) for release, it in marks.items()])
