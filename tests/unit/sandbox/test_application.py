# SPDX-License-Identifier: GPL-3.0-or-later
"""A guest's service follows its home folder, as the stand-in for systemctl loads it."""

import os
import subprocess

from tests.sandbox.services.application import PROGRAMS, Application, running


def test_files_count_once_they_are_loaded(tmp_path):
    def systemctl(verb):
        command = ["sh", "-c", PROGRAMS["systemctl"], "systemctl", "--no-block", verb, "app"]
        return subprocess.run(command, env={"HOME": str(tmp_path), "PATH": os.defpath}, check=False).returncode

    (tmp_path / "www").mkdir()
    (tmp_path / "www/index.html").write_text("one\n")
    assert (running(tmp_path), systemctl("is-active"), systemctl("reload")) == (Application(), 3, 1)
    assert (systemctl("start"), running(tmp_path), systemctl("is-active")) == (0, Application(200, "one"), 0)

    (tmp_path / "www/status").write_text("503\n")
    assert (systemctl("start"), running(tmp_path)) == (0, Application(200, "one"))
    assert (systemctl("reload"), running(tmp_path)) == (0, Application(503, "one"))

    (tmp_path / "www/status").write_text("fine")
    assert (systemctl("stop"), running(tmp_path)) == (0, None)
    assert (systemctl("restart"), running(tmp_path)) == (0, Application(500, "one"))

    (tmp_path / "www/status").unlink()
    (tmp_path / "www/index.html").rename(tmp_path / "www/home.html")
    assert (systemctl("restart"), running(tmp_path)) == (0, Application(404))
    assert systemctl("reboot") == 1
