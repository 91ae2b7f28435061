# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The plans for members' DNS records."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.group import Power
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import RollingUpdate
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import Nic
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.dns_record import reading
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.dns_record.model import (
    Dns,
    Ptr,
    Recordset,
)

from tests.unit.scaling.scenes import NEW, OLD, context, group, mark, member, port, recorded, server, words

DNS = Dns("example.test.", "zone", 60)
BOTH = replace(DNS, ptr=True)
NAME = "web-1.example.test."
RECORD = Recordset("record", mark("dns", 1), NAME, ttl=60, zone_id="zone", values=("127.1.0.1",))
FIXED = replace(RECORD, values=("127.0.0.2",))
PTR = Ptr("ptr", mark("ptr", 1), NAME, ttl=60, address="127.1.0.1")
ONE, PLAIN = member(1), member(1)[:2]
IN_PLACE, SURGE = RollingUpdate("1"), RollingUpdate(max_unavailable="0", max_surge="1")
ELSEWHERE = replace(OLD, nics=(Nic("other"),))
TRIAL = [server(1, 1, NEW), port(1, 1, device_id="server1.1", fixed_ips=("127.0.0.3",))]
NAMED_TRIAL = replace(RECORD, values=("127.0.0.3",))


def steps(wanted, resources, others=(), ptrs=(), **limits):
    zone = reading.Zone({it.name: [it] for it in others}, limits)
    answers = {reading.ZoneContents: zone, reading.Ptrs: {it.address: it for it in ptrs}}
    found = words(context(wanted, resources, notes=recorded(resources)), answers)
    return " ".join(it.split()[0].removesuffix("_record") for it in found)


def plain(size, spec=OLD, **fields):
    return group(size, spec, floating_ip=None, dns=DNS, **fields)


CASES = {
    "new": (group(1, dns=BOTH), [], "create_port create_floating_ip create_server create_dns set_ptr"),
    "settled": (group(1, dns=BOTH), [*ONE, RECORD, PTR], ""),
    "turned on": (group(1, dns=BOTH), ONE, "create_dns set_ptr"),
    "turned off": (group(1), [*ONE, RECORD, PTR], "delete_ptr delete_dns"),
    "ptr off": (group(1, dns=DNS), [*ONE, RECORD, PTR], "delete_ptr"),
    "ttl": (group(1, dns=replace(BOTH, ttl=5)), [*ONE, RECORD, PTR], "update_dns set_ptr"),
    "zone": (group(1, dns=Dns("b.test.", "b", 60, True)), [*ONE, RECORD, PTR], "delete_dns create_dns set_ptr"),
    "edited": (group(1, dns=DNS), [*ONE, replace(RECORD, values=("127.1.0.1", "127.9.0.1"))], "update_dns"),
    "wrong type": (group(1, dns=DNS), [*ONE, replace(RECORD, type="AAAA", values=("::1",))], "delete_dns create_dns"),
    "floating IP on": (group(1, dns=DNS), [*PLAIN, FIXED], "create_floating_ip update_dns"),
    "floating IP off": (plain(1), [*ONE, RECORD], "update_dns delete_floating_ip"),
    "stopped": (group(1, dns=BOTH, power=Power.STOPPED), [*ONE, RECORD, PTR], "delete_ptr delete_dns stop_server"),
    "removed": (
        group(0, dns=BOTH),
        [*ONE, RECORD, PTR],
        "delete_ptr delete_dns delete_server delete_floating_ip delete_port",
    ),
    "in place": (plain(1, NEW, rolling_update=IN_PLACE), [*PLAIN, FIXED], "delete_server create_server"),
    "in place, to another network": (
        plain(1, ELSEWHERE, rolling_update=IN_PLACE),
        [*PLAIN, FIXED],
        "delete_dns delete_server create_port create_server delete_port create_dns",
    ),
    "surge": (
        plain(1, NEW, rolling_update=SURGE),
        [*PLAIN, FIXED],
        "create_port create_server update_dns delete_server delete_port",
    ),
    "a trial that had the name is dropped": (
        plain(1),
        [*PLAIN, *TRIAL, NAMED_TRIAL],
        "update_dns delete_server delete_port",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_plans(case):
    wanted, resources, expected = CASES[case]
    assert steps(wanted, resources) == expected


@pytest.mark.parametrize(
    ("kind", "expected"), [("A", "problem"), ("AAAA", "problem"), ("CNAME", "problem"), ("TXT", "create_dns")]
)
def test_somebody_elses_record_of_the_same_name(kind, expected):
    assert steps(group(1, dns=DNS), ONE, [replace(RECORD, id="theirs", mark=None, type=kind)]) == expected


def test_somebody_elses_ptr():
    assert steps(group(1, dns=BOTH), [*ONE, RECORD], ptrs=[replace(PTR, mark=None)]) == "problem"


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"zone_recordsets": 2, "zone_records": 3}, "create_dns"),
        ({"zone_recordsets": 1}, "problem"),
        ({"zone_records": 2}, "problem"),
    ],
)
def test_quotas_count_other_peoples_records(limits, expected):
    other = Recordset("theirs", None, "www.example.test.", values=("127.9.0.1", "127.9.0.2"))
    assert steps(group(1, dns=DNS), ONE, [other], **limits) == expected
