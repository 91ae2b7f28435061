# SPDX-License-Identifier: GPL-3.0-or-later
"""requests.jsonl: a line for each API request, with no header, body or token."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    time: float
    service: str
    method: str
    path: str
    query: str
    status: int | None  # None if the connection was dropped, or the request hung before it was handled
    agent: str
    project: str | None  # that of the token; None without one
    fault: bool  # whether an http rule acted on it
    size: int = 0  # of the reply's body in bytes, unless a rule acted on it

    @property
    def call(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def is_write(self) -> bool:
        return self.method not in ("GET", "HEAD") and self.call != "POST /v3/auth/tokens"

    def __repr__(self) -> str:
        return f"<{self.service} {self.call}{'?' if self.query else ''}{self.query} {self.status}>"


def append(path: Path, request: Request) -> None:
    """One appending write, so that the services' lines never mix."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    try:
        os.write(descriptor, json.dumps(asdict(request)).encode() + b"\n")
    finally:
        os.close(descriptor)


def read(path: Path, start: int = 0, end: int | None = None) -> list[Request]:
    """The whole lines between two offsets. A size that is taken during a write may lie inside a line."""
    with path.open("rb") as file:
        if start:
            file.seek(start - 1)
            file.readline()
        lines = file.read(-1 if end is None else max(end - file.tell(), 0)).split(b"\n")[:-1]
    return [Request(**json.loads(line)) for line in lines]
