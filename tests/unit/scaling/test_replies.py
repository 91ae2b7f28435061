# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the services' error bodies and paging links."""

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.replies import explain, next_page


@pytest.mark.parametrize(
    ("body", "text", "expected"),
    [
        ({"NeutronError": {"type": "OverQuota", "message": "Quota exceeded."}}, "", ("OverQuota", "Quota exceeded.")),
        ({"forbidden": {"code": 403, "message": "Policy says no."}}, "", ("forbidden", "Policy says no.")),
        ({"message": "Not allowed.<br /><br />\n", "code": "403 Forbidden"}, "", ("", "Not allowed.")),
        ({}, "<html><h1>502 Bad Gateway</h1></html>", ("", "502 Bad Gateway")),
        (
            {"badRequest": {"message": "Invalid user_data. Value: c2VjcmV0"}},
            "",
            ("badRequest", "Invalid user_data (value withheld)"),
        ),
    ],
)
def test_explain(body, text, expected):
    assert explain(body, text) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"next": "/v2/images?marker=a&os_hidden=true"}, [("marker", "a"), ("os_hidden", "true")]),
        (
            {"ports_links": [{"rel": "next", "href": "http://inner/ports?fields=a&fields=b"}]},
            [("fields", "a"), ("fields", "b")],
        ),
        ({"ports_links": [{"rel": "previous", "href": "http://inner/ports?marker=a"}]}, None),
    ],
)
def test_next_page(body, expected):
    assert next_page(body, "ports") == expected
