# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What OpenSSH itself makes of a host, with the user's configuration and known_hosts."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_SECONDS = 20


@dataclass(frozen=True)
class Host:
    program: str
    arguments: Sequence[str]
    address: str

    @cached_property
    def options(self) -> dict[str, str]:
        """Empty if ssh cannot tell. The connection will then say why."""
        lines = _output(self.program, "-G", *self.arguments, "--", self.address).splitlines()
        return {name: value for name, space, value in (line.partition(" ") for line in lines)}

    @property
    def key_name(self) -> str:
        """What it is looked up by in known_hosts."""
        name, port = self.options.get("hostname", self.address), self.options.get("port", "22")
        return self.options.get("hostkeyalias") or (name if port == "22" else f"[{name}]:{port}")

    def knows(self, name: str) -> bool:
        files = [*self._files("userknownhostsfile"), *self._files("globalknownhostsfile")]
        return any(_output("ssh-keygen", "-F", name, "-f", str(file)) for file in files if file.is_file())

    def learn(self, keys: Iterable[str]) -> None:
        """Adds them where ssh would."""
        for file in self._files("userknownhostsfile")[:1]:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            known = file.read_text(errors="replace") if file.is_file() else ""
            lines = "".join(line for key in keys if (line := f"{self.key_name} {key}\n") not in known)
            with file.open("a") as opened:
                opened.write("\n" * bool(lines and known and not known.endswith("\n")) + lines)

    def answers(self) -> bool:
        """Whether an SSH server shows a key. Nothing is trusted by that, and no credential is offered."""
        with tempfile.NamedTemporaryFile() as seen:
            options = (
                *("BatchMode=yes", "PreferredAuthentications=none", "ControlPath=none", "ConnectTimeout=5"),
                *("StrictHostKeyChecking=no", f'UserKnownHostsFile="{seen.name}"', "GlobalKnownHostsFile=/dev/null"),
                *("ForwardAgent=no", "ClearAllForwardings=yes"),
            )
            _output(self.program, *(f"-o{it}" for it in options), *self.arguments, "--", self.address, "true")
            return bool(seen.read())

    def _files(self, option: str) -> list[Path]:
        """ssh lists them without quotes, although a path may have a space in it."""
        paths = re.split(" (?=[/~])", self.options.get(option, "none"))
        return [Path(it).expanduser() for it in paths if it != "none"]


def _output(*command: str) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=False)
        return done.stdout.decode(errors="replace")
    return ""
