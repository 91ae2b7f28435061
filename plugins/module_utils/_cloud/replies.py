# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the services' replies: their bodies, errors and paging links."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    status: int
    body: Json
    request_id: str
    """Nova files an instance action under this id."""
    content: bytes = field(default=b"", repr=False)


def explain(body: Json, text: str) -> tuple[str, str]:
    """The kind of an error reply and its message, from any of the services' formats."""
    kind, message = "", text
    for name, value in body.items():
        if isinstance(value, list) and value:  # Placement
            value = value[0]
        if isinstance(value, dict) and (said := value.get("message") or value.get("detail")):
            kind, message = str(value.get("type") or name), str(said)
        elif name in ("message", "faultstring"):  # Glance, Designate and Octavia
            message = str(value)
    message = " ".join(re.sub(r"<[^>]+>", " ", message).split())
    # A schema error quotes the value that it rejects, which may be userdata.
    message = re.sub(r"(user_data|flotilla_data_\d+).*", r"\1 (value withheld)", message)
    return kind, message[:600]


def next_page(body: Json, key: str) -> list[tuple[str, str]] | None:
    """The query of the next page. Only the query: behind a proxy, a link's host is often wrong."""
    links = (link["href"] for link in body.get(f"{key}_links", ()) if link.get("rel") == "next")
    link = body.get("next") or body.get("links", {}).get("next") or next(links, None)
    return parse_qsl(urlsplit(link).query, keep_blank_values=True) if link else None
