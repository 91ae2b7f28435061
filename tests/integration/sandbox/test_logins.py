# SPDX-License-Identifier: GPL-3.0-or-later
"""The guests answer OpenSSH's own client."""

import socket
import stat
import subprocess

import pytest

from tests.sandbox.settings import SSH_PORT


@pytest.mark.more
def test_logins(project, sandbox, tmp_path):
    def client(program, *arguments, config=sandbox.layout.ssh_config, stdin=""):
        options = ["BatchMode=yes", "StrictHostKeyChecking=accept-new", f"UserKnownHostsFile={tmp_path}/known"]
        command = [program, "-F", config, *(f"-o{it}" for it in options), *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120, check=False)

    building = [project.boot(name, wait=False) for name in ("one", "two")]
    one, two = (project.settled(server["id"]) for server in building)
    first, second = (server["addresses"]["private"][0]["addr"] for server in (one, two))

    ran = client("ssh", first, "cat > note; echo $SERVER_NAME $HOME; echo aside >&2; exit 3", stdin="hello")
    assert (ran.returncode, ran.stdout) == (3, f"one {project.home(one['id'])}\n")
    assert ran.stderr.endswith("aside\n")
    assert client("scp", f"{first}:note", tmp_path / "note").returncode == 0
    assert client("sftp", "-b-", second, stdin=f"put {tmp_path}/note copy").returncode == 0
    assert {it.name: it.read_text() for it in project.home(two["id"]).iterdir()} == {"copy": "hello"}
    assert len({line.split()[2] for line in (tmp_path / "known").read_text().splitlines()}) == 2

    assert stat.S_IMODE(sandbox.layout.ssh.stat().st_mode) == 0o700
    assert stat.S_IMODE(sandbox.layout.ssh_key.stat().st_mode) == 0o600
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "other"], check=True)
    stranger = ("-p", str(SSH_PORT), "-i", tmp_path / "other", "-oIdentitiesOnly=yes", first, "true")
    assert "Permission denied (publickey)" in client("ssh", *stranger, config="none").stderr

    jump = f"-oProxyCommand=ssh -F {sandbox.layout.ssh_config} -oUserKnownHostsFile={tmp_path}/known -W %h:%p {first}"
    assert client("ssh", jump, second, "echo $SERVER_NAME $SSH_CONNECTION").stdout.split()[:2] == ["two", first]
    with socket.create_server(("127.0.0.1", 0)) as no_guest:
        refusal = client("ssh", "-W", f"127.0.0.1:{no_guest.getsockname()[1]}", first)
    assert "open failed" in refusal.stderr

    project.faults(unreachable="^two$")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((second, SSH_PORT))
    assert project.guest(second)["name"] == "two"
    assert client("ssh", first, "true").returncode == 0
