# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 149: what the releases of cloud-init say, and how long the roles wait."""

import subprocess
from types import SimpleNamespace

import pytest
from ansible_collections.flotilla.openstack.plugins.plugin_utils import _cloud_init, _owed_handlers
from ansible_collections.flotilla.openstack.plugins.plugin_utils._cloud_init import State, Status

ERROR = "('scripts-user', RuntimeError('Runparts: 1 failures'))"
FINAL = "job=112 cloud-final.service start running\n"
DOWN = "job=340 shutdown.target     start waiting\n"


def seen(said, system=""):
    return f"Welcome\nlook=begun\n{system}now=1000\nsaid=\n{said}\nlook=ended\n"


def old(word, detail="DataSourceConfigDrive"):
    """As 22.4 prints it."""
    return f"status: {word}\nboot_status_code: enabled-by-generator\nlast_update: Fri\ndetail:\n{detail}"


def new(word, extended, errors=" []"):
    return (
        f"status: {word}\nextended_status: {extended}\nboot_status_code: enabled-by-generator\n"
        f"detail: DataSourceConfigDrive\nerrors:{errors}\nrecoverable_errors:\nWARNING:\n\t- status: error"
    )


DONE, RUNNING, REFUSED = seen(old("done")), seen(old("running")), "Connection refused"


@pytest.mark.parametrize(
    ("output", "state"),
    [
        (DONE, State.DONE),
        (DONE.replace("\n", "\r\n"), State.DONE),
        (RUNNING, State.RUNNING),
        (seen(old("disabled")), State.DONE),
        (seen(old("not run")), State.DONE),
        (seen(new("not started", "not started")), State.DONE),
        (seen(old("not run"), FINAL), State.RUNNING),
        (seen(old("error", ERROR), FINAL), State.RUNNING),
        (seen(old("done"), "job=7 apt-daily.service start running\n"), State.DONE),
        (seen(new("running", "degraded running")), State.RUNNING),
        (seen(new("done", "degraded done")), State.DEGRADED),
        (seen(old("done"), DOWN), State.RUNNING),
        (seen(old("done"), "shutdown=USEC=1060000000\nshutdown=MODE=reboot\n"), State.RUNNING),
        (seen(old("done"), "shutdown=USEC=9000000000\nshutdown=MODE=reboot\n"), State.DONE),
        (seen("Traceback\nPermissionError"), State.UNREADABLE),
        (seen("Traceback\nPermissionError", FINAL), State.RUNNING),
        ('Please login as the user "debian".', State.UNREACHABLE),
        ("look=begun\n", State.UNREACHABLE),
    ],
)
def test_a_look_is_read(output, state):
    assert _cloud_init.read(output, 600).state is state


@pytest.mark.parametrize("said", [old("error", ERROR), new("error", "error - done", f"\n\t- {ERROR}")])
def test_a_failure_has_cloud_inits_own_reason(said):
    assert _cloud_init.read(seen(said), 600) == Status(State.FAILED, ERROR)


def test_an_image_without_cloud_init_needs_nothing_but_a_shell(tmp_path):
    look = subprocess.run(["/bin/sh", "-c", _cloud_init.LOOK], env={"PATH": tmp_path}, capture_output=True, check=True)
    assert (_cloud_init.read(look.stdout.decode(), 600), look.stderr) == (Status(State.DONE), b"")


@pytest.mark.parametrize(
    ("link", "asked"),
    [
        ({}, True),
        ({"transport": "local"}, False),
        ({"transport": "ansible.netcommon.network_cli", "_remote_is_local": True}, False),
        ({"_shell": SimpleNamespace(_IS_WINDOWS=True)}, False),
    ],
)
def test_only_a_posix_shell_on_the_member_is_asked(link, asked):
    action = SimpleNamespace(_connection=SimpleNamespace(**{"transport": "ssh", "_shell": None, **link}))
    assert _owed_handlers.has_shell(action) is asked


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(_cloud_init, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))
    return slept


def wait(*outputs):
    """The last one repeats. Also gives how many were not asked for."""
    left = list(outputs)
    status = _cloud_init.wait(lambda: left.pop(0) if left else outputs[-1], 30, 600)
    return status.state, len(left)


def test_nothing_to_wait_for_takes_one_look(pauses):
    assert (wait(DONE, RUNNING), pauses) == ((State.DONE, 1), [])


def test_the_wait_goes_through_a_reboot_that_follows_the_end(pauses):
    outputs = (REFUSED, RUNNING, DONE, seen(old("done"), DOWN), *[REFUSED] * 20, RUNNING, DONE, DONE)
    assert wait(*outputs) == (State.DONE, 0)


def test_an_error_counts_before_a_reboot_can_wipe_it(pauses):
    assert wait(RUNNING, seen(old("error", ERROR)), REFUSED, DONE, DONE)[0] is State.FAILED


@pytest.mark.parametrize(
    ("outputs", "state", "seconds"),
    [([REFUSED], State.UNREACHABLE, 30), ([RUNNING], State.RUNNING, 600), ([RUNNING, REFUSED], State.RUNNING, 600)],
)
def test_the_wait_is_bounded(pauses, outputs, state, seconds):
    assert (wait(*outputs)[0], sum(pauses)) == (state, pytest.approx(seconds))
