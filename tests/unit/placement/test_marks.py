# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Marks are users' stored data: FORMAT_1 must stay readable in every release."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._placement import marks
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.jobs.compliance import Repair
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.jobs.drain import Drain
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.jobs.enable import Enable
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.jobs.job import fingerprint
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.jobs.migrate import Migrate
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.jobs.resize import Resize
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Method, MoveMark, host_id

FORMAT_1 = '{"format":1,"method":"shelve","from":"aa","to":"bb","power":"SHUTOFF","job":"0123abcd","run":"4567cdef"}'


def test_format_1():
    mark = MoveMark(Method.SHELVE, "aa", "bb", "SHUTOFF", "0123abcd", "4567cdef")
    assert marks.decode(FORMAT_1) == mark
    assert marks.encode(mark) == FORMAT_1


@pytest.mark.parametrize(
    ("job", "targets", "released"),
    [
        (Migrate, ["web-2", "web-1", "", "compute1"], "4d1963d7"),
        (Resize, ["web-1", "m1.small"], "54ce315f"),
        (Drain, ["compute1"], "726265d6"),
        (Enable, ["compute1"], "0a6b2cd7"),
        (Repair, [], "6f416b44"),
    ],
)
def test_a_job_has_the_hash_that_the_first_release_gave_it(job, targets, released):
    assert fingerprint(job.KIND, "0f" * 16, targets) == released


def test_the_longest_mark_fits_a_metadata_value():
    key = host_id("project", "host")
    assert len(marks.encode(MoveMark(Method.EVACUATE, key, key, "SUSPENDED", "0" * 8, "0" * 8))) <= 255


@pytest.mark.parametrize(
    "text", ["", "mine", "[]", "7", "{}", FORMAT_1.replace("shelve", "fly"), FORMAT_1.replace('"aa"', "1")]
)
def test_what_is_not_a_mark_is_ignored(text):
    assert marks.decode(text) is None
