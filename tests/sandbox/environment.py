# SPDX-License-Identifier: GPL-3.0-or-later
"""The virtual environment of the services, whose pins would clash with the development tools'."""

import hashlib
import subprocess
import sys
from pathlib import Path

from .errors import SandboxError
from .layout import REPOSITORY, Layout
from .settings import Settings

_OLD_PYTHON = "3.11"


def requirement_files(settings: Settings) -> list[Path]:
    if settings.is_old:
        return [REPOSITORY / "requirements" / f"sandbox-{settings.release}.txt"]
    wanted = {"sandbox.txt": True, "heat.txt": settings.heat, "traffic.txt": settings.traffic}
    return [REPOSITORY / "requirements" / name for name, is_wanted in wanted.items() if is_wanted]


def install(layout: Layout, settings: Settings) -> None:
    """Install each requirements file that is new or has changed."""
    if settings.is_old and (settings.heat or settings.traffic or settings.profiles):
        raise SandboxError(f"--release {settings.release} runs without --heat, --traffic and --profiles.")
    venv = layout.venv_of(settings)
    python, as_listed = venv / "bin" / "python", ["--no-deps"] if settings.is_old else []
    if not python.exists():
        _uv("venv", "--clear", "--python", _OLD_PYTHON if settings.is_old else sys.executable, venv)
    for file in requirement_files(settings):
        stamp, digest = venv / f"{file.stem}.stamp", hashlib.sha256(file.read_bytes()).hexdigest()
        if not stamp.exists() or stamp.read_text() != digest:
            print(f"Installing requirements/{file.name}", file=sys.stderr)
            _uv("pip", "install", "--compile-bytecode", *as_listed, "--python", python, "--requirement", file)
            stamp.write_text(digest)


def _uv(*arguments: str | Path) -> None:
    if subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=False).returncode:
        raise SandboxError("The OpenStack services could not be installed: see uv's message above.")
