# SPDX-License-Identifier: GPL-3.0-or-later
"""The released collection, installed beside the checkout."""

import shutil
from pathlib import Path

import pytest

ARCHIVE = Path(__file__).parents[2] / "fixtures/release-b01e54d.tar.xz"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Given as a bare module run's `env`, it runs the released code in place of the checkout's."""
    root = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(ARCHIVE, root / "ansible_collections/flotilla/openstack")
    return {"PYTHONPATH": str(root)}
