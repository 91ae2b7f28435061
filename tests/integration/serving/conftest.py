# SPDX-License-Identifier: GPL-3.0-or-later
"""Few of these tests need a floating IP, and so a router."""

import pytest


@pytest.fixture
def project(new_project):
    return new_project(router=False)
