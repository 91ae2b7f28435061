# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The audit as a table and as a page."""

from dataclasses import replace

from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.audit import audit
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.results import audit_values
from ansible_collections.flotilla.openstack.plugins.plugin_utils._compliance_page import page
from ansible_collections.flotilla.openstack.plugins.plugin_utils._compliance_report import table

from tests.unit.pages import Page
from tests.unit.placement.layouts import layout_of

GROUPS = {"web": ("anti-affinity", "w1 w2 w3"), "db": ("affinity", "d1 d2"), "cache": ("soft-anti-affinity", "c1 c2")}
LAYOUT = layout_of({"h2": "w1 w2", "h10": "w3 d1 d2 c1 c2"}, GROUPS)


def result(layout):
    return audit_values(layout, audit(layout, layout.groups.values()))


def test_the_table_puts_breaches_first():
    assert table(result(LAYOUT)) == [
        "GROUP  POLICY              MEMBERS  RESULT       HOSTS",
        "web    anti-affinity       3        BREACH       h2 x2, h10",
        "cache  soft-anti-affinity  2        soft breach  h10 x2",
        "db     affinity            2        ok           h10 x2",
        "web: w1, w2 share a host, where anti-affinity asks for at most 1 on each",
        "cache: c1, c2 share a host, where soft-anti-affinity asks for at most 1 on each",
        "3 server groups: 1 in hard breach, 1 in soft breach",
    ]


def test_the_page_marks_the_cells_in_breach():
    cells = [attrs.get("class") for tag, attrs in Page(page(result(LAYOUT))).tags if tag == "td"]
    assert cells[-6:] == ["hard", "ok", None, "soft", None, "ok"]


def test_names_are_text_whatever_they_hold():
    name = '"><script src=x>{{ 1 }} größe'
    layout = layout_of({name: "w1 w2"}, {name: ("anti-affinity", "w1 w2")}, servers={"w1": {"name": name}})
    layout.hosts[name] = replace(layout.hosts[name], zone=name, service_id="1")
    text = page(result(layout), note=name)
    parsed = Page(text)
    assert not [tag for tag, attrs in parsed.tags if tag in ("script", "link", "img") or "src" in attrs]
    assert sum(name in piece for piece in parsed.text) == 8
    assert "{{" not in text


def test_the_page_grows_with_the_servers_and_not_with_hosts_times_groups():
    residents = {f"h{index}": f"s{index}" for index in range(1000)}
    groups = {f"g{index}": ("anti-affinity", f"s{index} s{index + 500}") for index in range(500)}
    assert page(result(layout_of(residents, groups))).count("<td") <= 5 * len(groups)
