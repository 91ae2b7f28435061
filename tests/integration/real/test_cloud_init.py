# SPDX-License-Identifier: GPL-3.0-or-later
"""A role on Debian, with its own systemd, udev, cloud-init and sshd."""

import shlex
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.integration.real.journal import DATA
from tests.integration.scaling.support import PUBLIC, RULES, addresses

pytestmark = [pytest.mark.real, pytest.mark.separate]

# The pause stands for installing some packages. sshd answers long before it is over.
USERDATA = """#cloud-config
runcmd:
  - mkfs.ext4 -q %volume:data% && mkdir /srv/www && mount %volume:data% /srv/www
  - sleep 60
  - echo %name% $(findmnt -no SOURCE /srv/www) >/srv/www/prepared
"""


def test_a_role_runs_once_cloud_init_has_ended(sandbox, project):
    """Field reports 149 and 150."""
    key = sandbox.layout.ssh_key.with_suffix(".pub").read_text()
    project.client().create("nova", "/os-keypairs", name="ops", public_key=key)
    spec = {"image": "debian", "flavor": "m1.small", "network": "private", "key_name": "ops"}
    service = {
        "name": "web",
        "launch_config": spec | {"userdata": USERDATA, "substitute": True, "data_volumes": [DATA]},
        "initial_capacity": 1,
        "floating_ip": PUBLIC,
        "security_group_rules": [*RULES, {"protocol": "tcp", "port_range_min": 22}],
        "health_check": {"type": "http", "port": 8080},
        "roles": ["app"],
    }
    variables = {f"scaled_service_{name}": value for name, value in service.items()}
    login = {
        "ANSIBLE_REMOTE_USER": "debian",
        "ANSIBLE_PYTHON_INTERPRETER": "auto_silent",
        "ANSIBLE_SSH_ARGS": f"-F {shlex.quote(str(sandbox.layout.ssh_config))}",  # no connection outlives the test
    }

    result = project.playbook(Path(__file__).parent / "debian/deploy.yml", variables, env=login)

    assert result.rc == 0, result.output
    with closing(HTTPConnection(addresses(project)["web-1"], 8080, timeout=60)) as connection:
        connection.request("GET", "/")
        assert connection.getresponse().read() == b"web-1 /dev/vdb\n"
