# SPDX-License-Identifier: GPL-3.0-or-later
"""Small pages: lowering a listing's `limit` makes the service write its own next links."""

import re
from urllib.parse import parse_qsl, urlencode

_LISTINGS = {
    "nova": r"/v2\.1/((servers|flavors|os-hypervisors)(/detail)?|os-(keypairs|migrations|server-groups)"
    r"|servers/[^/]+/os-instance-actions)",
    "neutron": r"/v2\.0/(networks|subnets|ports|routers|floatingips|security-groups|security-group-rules)(\.json)?",
    "glance": r"/v2/images",
    "cinder": r"/v3(/[0-9a-f]{32})?/((volumes|snapshots|attachments)(/detail)?|types)",
    "octavia": r"/v2(\.0)?/lbaas/(loadbalancers|listeners|healthmonitors|pools|pools/[^/]+/members)",
    "designate": r"/v2/(zones|recordsets|zones/[^/]+/recordsets)",
}


def capped(service: str, path: str, query: str, page_size: int) -> str:
    """The query of a GET, with a limit of at most `page_size` if the path is that of a listing."""
    if service not in _LISTINGS or not re.fullmatch(_LISTINGS[service], path.rstrip("/")):
        return query
    pairs = parse_qsl(query, keep_blank_values=True)
    asked = dict(pairs).get("limit", "0").replace("max", "0")  # Designate takes that word
    if not asked.isdecimal() or 0 < int(asked) <= page_size:
        return query
    return urlencode([*(pair for pair in pairs if pair[0] != "limit"), ("limit", str(page_size))])
