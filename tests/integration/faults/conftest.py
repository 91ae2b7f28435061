# SPDX-License-Identifier: GPL-3.0-or-later
"""Readable failures for the assertions that the fault runs share."""

import pytest

pytest.register_assert_rewrite("tests.integration.faults.life", "tests.integration.scaling.support")
