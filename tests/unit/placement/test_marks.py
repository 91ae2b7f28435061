# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Marks are users' stored data: FORMAT_1 must stay readable in every release."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement import marks
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Intent, Method, host_id

FORMAT_1 = '{"format":1,"method":"shelve","from":"aa","to":"bb","power":"SHUTOFF","job":"0123abcd","run":"4567cdef"}'


def test_format_1():
    intent = Intent(Method.SHELVE, "aa", "bb", "SHUTOFF", "0123abcd", "4567cdef")
    assert marks.decode(FORMAT_1) == intent
    assert marks.encode(intent) == FORMAT_1


def test_the_longest_mark_fits_a_metadata_value():
    key = host_id("project", "host")
    assert len(marks.encode(Intent(Method.EVACUATE, key, key, "SUSPENDED", "0" * 8, "0" * 8))) <= 255


@pytest.mark.parametrize(
    "text", ["", "mine", "[]", "7", "{}", FORMAT_1.replace("shelve", "fly"), FORMAT_1.replace('"aa"', "1")]
)
def test_what_is_not_a_mark_is_ignored(text):
    assert marks.decode(text) is None
