# SPDX-License-Identifier: GPL-3.0-or-later
"""Readable failures for the assertions that the scaling tests share."""

import pytest

pytest.register_assert_rewrite("tests.integration.scaling.support")
