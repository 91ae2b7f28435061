# SPDX-License-Identifier: GPL-3.0-or-later
"""The project of a token, read from the token itself so that Keystone is not asked."""

from functools import lru_cache
from pathlib import Path

import msgpack
from cryptography.fernet import Fernet, InvalidToken, MultiFernet

# Keystone's payload versions that hold a project: plain, trust, federated, OAuth, application credential.
_PROJECT_SCOPED = (2, 3, 5, 7, 9)


@lru_cache(maxsize=1024)
def project_of(token: str, keys: Path) -> str | None:
    if not token:
        return None
    fernet = MultiFernet([Fernet(path.read_bytes()) for path in keys.iterdir()])
    try:
        payload = msgpack.unpackb(fernet.decrypt(token + "=" * (-len(token) % 4)))
    except (InvalidToken, ValueError):
        return None
    if payload[0] not in _PROJECT_SCOPED:
        return None
    is_uuid, project = payload[3]
    return str(project.hex() if is_uuid else project)
