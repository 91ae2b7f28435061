# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A balance's table and page."""

from ansible_collections.flotilla.openstack.plugins.plugin_utils._balance_report import page, table

HOSTILE = "<b>{{ 6 * 7 }}</b>"


def host(name, loads, servers, **fields):
    values = dict(zip(("load_before", "load_after", "servers_before", "servers_after"), loads + servers, strict=True))
    return {"name": name, "availability_zone": "az1", "state": "up", "included": True, **values, **fields}


BALANCE = {
    "mode": "pack",
    "resource": "memory",
    "threshold": 80.0,
    "balanced": True,
    "hosts": [
        host("compute10", (10, 0), (1, 0)),
        host("compute2", (50, 60), (4, 5)),
        host("compute3", (120, 120), (9, 9), included=False, availability_zone=HOSTILE),
    ],
    "moves": [{"name": HOSTILE, "source": "compute10", "destination": "compute2", "method": "live", "status": "done"}],
}


def test_the_table():
    assert [line.replace(HOSTILE, "").split() for line in table(BALANCE)[1:-1]] == [
        ["compute3", "120.0%", "120.0%", "9", "left", "out:", "disabled"],
        ["compute2", "az1", "50.0%", "60.0%", "4", "->", "5"],
        ["compute10", "az1", "10.0%", "0.0%", "1", "->", "0"],
    ]
    assert table(BALANCE)[-1] == "1 move, by memory: hosts in use go from 3 to 2, filled up to 80%"


def test_the_page_keeps_names_as_text_and_bars_in_their_box():
    text = page(BALANCE, note=HOSTILE)
    assert (text.count("&lt;b&gt;&#123;&#123; 6 * 7"), "<b>" in text, "width: 120" in text) == (3, False, False)
