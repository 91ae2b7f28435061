# SPDX-License-Identifier: GPL-3.0-or-later
"""The released collections, installed beside the checkout."""

import shutil
from functools import cache
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    @cache
    def install(release):
        root = tmp_path_factory.mktemp(release)
        shutil.unpack_archive(FIXTURES / f"release-{release}.tar.xz", root / "ansible_collections/flotilla/openstack")
        return root

    return install


@pytest.fixture
def released(installed, release):
    """Given as a bare module run's `env`, it runs the code of the test's `release` in place of the checkout's."""
    return {"PYTHONPATH": str(installed(release))}
