# SPDX-License-Identifier: GPL-3.0-or-later
"""What real guests need of this machine."""

import os
import platform
import shutil
import subprocess
import sysconfig
from pathlib import Path

from ..errors import SandboxError

_FOR_HOSTS = (
    *("qemu-system-x86", "qemu-utils", "libvirt-daemon", "libvirt-daemon-driver-qemu", "python3-libvirt"),
    *("rabbitmq-server", "genisoimage", "openssh-server", "iproute2", "nftables", "conntrack", "procps"),
)
_FOR_IMAGES = ("cpio", "mtools", "syslinux", "syslinux-common", "fdisk", "kmod", "e2fsprogs", "mmdebstrap")
_SYSTEM_MODULES = Path("/usr/lib/python3/dist-packages")


def require() -> None:
    if missing := _missing():
        raise SandboxError("\n- ".join(["Real guests need what this machine lacks:", *missing]))


def _missing() -> list[str]:
    if not shutil.which("dpkg-query") or platform.machine() != "x86_64":
        return ["Debian on x86-64. The hosts and the guests are made from its packages."]
    missing = ["Root, to make namespaces and to run libvirt."] if os.geteuid() else []
    if absent := _absent_packages():
        missing.append(f"Packages, whose services may stay off: apt-get install --no-install-recommends {absent}")
    elif not (_SYSTEM_MODULES / f"libvirtmod{sysconfig.get_config_var('EXT_SUFFIX')}").exists():
        missing.append(
            "The version of Python that Debian's python3-libvirt is built for. "
            "Delete .venv and .sandbox, and give make PYTHON=/usr/bin/python3."
        )
    return missing


def _absent_packages() -> str:
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n"]
    known = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    return " ".join(name for name in (*_FOR_HOSTS, *_FOR_IMAGES) if f"{name} installed" not in known)
