# SPDX-License-Identifier: GPL-3.0-or-later
"""`python -m tests.sandbox`, as far as it can be tried without a second cloud."""

import socket
import subprocess
import sys

import pytest

from tests.sandbox import cache, faults, processes
from tests.sandbox.errors import SandboxError
from tests.sandbox.layout import REPOSITORY, Layout
from tests.sandbox.settings import Settings


def cli(*arguments):
    command = [sys.executable, "-m", "tests.sandbox", *map(str, arguments)]
    return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)


def test_a_running_sandbox_is_used_and_left_alone(sandbox):
    pids = processes.running(sandbox.layout)
    second = cli("up")
    ran = cli("run", "--", "sh", "-c", 'echo "$OS_CLIENT_CONFIG_FILE"; exit 7')

    assert (second.returncode, "already running" in second.stderr) == (1, True)
    assert (ran.returncode, ran.stdout.strip()) == (7, str(sandbox.layout.clouds))
    assert cli("status").returncode == 0
    assert processes.running(sandbox.layout) == pids


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = cli("--state", tmp_path, "up", "--port", port)
    assert refusal.returncode == 1
    assert f"Port {port}, for keystone, is taken" in refusal.stderr
    assert "make sandbox" in cli("--state", tmp_path, "status").stderr


def test_real_guests_are_refused_with_what_they_cannot_have(tmp_path):
    refusal = cli("--state", tmp_path, "up", "--real", "--traffic")
    assert (refusal.returncode, refusal.stderr) == (1, "sandbox: --real runs without --traffic.\n")


def test_real_guests_name_the_packages_that_are_missing(tmp_path, monkeypatch):
    (tmp_path / "status").write_text("")
    monkeypatch.setenv("DPKG_ADMINDIR", str(tmp_path))
    refusal = cli("--state", tmp_path, "up", "--real")
    assert refusal.returncode == 1
    assert "--no-install-recommends qemu-system-x86 " in refusal.stderr or "Debian on x86-64" in refusal.stderr


def test_down_spares_the_next_holder_of_a_pid(tmp_path):
    layout = Layout(tmp_path)
    layout.run.mkdir()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        layout.pid_file("nova").write_text(f"{bystander.pid} an-earlier-start")
        assert cli("--state", tmp_path, "down").returncode == 0
    assert bystander.returncode == 0


def test_a_service_that_dies_is_named_with_its_log(tmp_path):
    layout = Layout(tmp_path)
    for folder in (layout.run, layout.logs, layout.venv / "bin"):
        folder.mkdir(parents=True)
    python = layout.venv / "bin" / "python"
    python.write_text("#!/bin/sh\necho broken environment; exit 1\n")
    python.chmod(0o755)
    layout.write_settings(Settings())
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(SandboxError, match=r"keystone died while starting.*\n  broken environment"):
            processes.start(layout, Settings(port=silent.getsockname()[1]), ["keystone"])


def test_cached_databases_are_shared_only_by_sandboxes_of_one_shape():
    shapes = [Settings(), Settings(hosts=2), Settings(vcpus=4), Settings(port=16000), Settings(heat=True)]
    shapes += [Settings(traffic=True), Settings(real=True)]
    assert len({cache.entry(Layout(), shape) for shape in shapes}) == len(shapes)
    assert cache.entry(Layout(), Settings(host_sync_seconds=120)) == cache.entry(Layout(), Settings())


@pytest.mark.parametrize(
    ("rules", "complaint"),
    [
        ({"fail_boots": "web"}, "Unknown fault key 'fail_boots'"),
        ({"sick": "web-("}, "must be a regular expression"),
        ({"latency": "1"}, "must be a number of seconds"),
        ({"http": [{"match": "POST"}]}, "does nothing"),
        ({"http": [{"service": "swift", "drop": True}]}, "must be one of keystone"),
    ],
)
def test_a_mistake_in_the_faults_is_refused(rules, complaint):
    with pytest.raises(SandboxError, match=complaint):
        faults.parse(rules)
