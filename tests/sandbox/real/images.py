# SPDX-License-Identifier: GPL-3.0-or-later
"""The guests' images, which are built once and again when their recipe changes."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import SandboxError
from ..layout import Layout

KINDS = ("tiny", "debian")
_GUEST = Path(__file__).with_name("guest")
RECIPE = (_GUEST / "build.sh", _GUEST / "init", _GUEST / "rc")


def path(layout: Layout, kind: str) -> Path:
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in RECIPE)).hexdigest()
    return layout.images / digest[:16] / f"{kind}.qcow2"


def build(layout: Layout) -> None:
    """It downloads packages, so call it before the sandbox's network is closed."""
    for kind in KINDS:
        image = path(layout, kind)
        if image.exists():
            continue
        if not image.parent.exists():
            shutil.rmtree(layout.images, ignore_errors=True)
            image.parent.mkdir(parents=True)
        print(f"Building the image {kind} from Debian's packages", file=sys.stderr)
        if subprocess.run([_GUEST / "build.sh", kind, image], stdin=subprocess.DEVNULL, check=False).returncode:
            raise SandboxError(
                f"The image {kind} could not be built: see the message above. "
                "It needs a Debian mirror, and package lists that `apt-get update` has renewed."
            )
