# SPDX-License-Identifier: GPL-3.0-or-later
"""A NIC's options as people type them, and the text that `substitute` gives a member."""

import base64
import random
from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.spec import AddressPair, Nic
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.options.nics import parse_nics
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.server import identity

from tests.unit.scaling.scenes import OLD

VIP = (AddressPair("10.0.0.9"),)


@pytest.mark.parametrize(
    ("given", "fields"),
    [
        ({"subnet": " a "}, {"subnet_id": "a"}),
        ({"subnet-id": "a"}, {"subnet_id": "a"}),
        ({"subnet": "", "vnic_type": None, "port_security": "", "allowed_address_pairs": []}, {}),
        ({"vnic-type": "Direct"}, {"vnic_type": "direct"}),
        ({"vnic_type": "normal"}, {}),
        ({"port_security": "No"}, {"port_security": False, "own_port_security": True}),
        ({"port_security_enabled": False}, {"port_security": False, "own_port_security": True}),
        ({"allowed_address_pairs": "10.0.0.9"}, {"address_pairs": VIP}),
        ({"allowed_address_pairs": {"ip_address": "10.0.0.9"}}, {"address_pairs": VIP}),
        ({"allowed_address_pairs": [" 10.0.0.9", {"ip_address": "10.0.0.9"}]}, {"address_pairs": VIP}),
        (
            {"allowed_address_pairs": [{"ip_address": "FD00:0::/64", "mac_address": "FA-16-3E-00-00-01"}]},
            {"address_pairs": (AddressPair("fd00::/64", "fa:16:3e:00:00:01"),)},
        ),
    ],
)
def test_the_spellings_of_a_nic(given, fields):
    assert parse_nics([{"net-name": "net", **given}]) == (Nic("net", **fields),)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"v4-fixed-ip": "10.0.0.1"}, "`fixed_ips`"),
        ({"subnett": "a"}, "not an option"),
        ({"vnic_type": "sriov"}, "one of normal, direct"),
        ({"port_security": "maybe"}, "true or false"),
        ({"allowed_address_pairs": [{"ip": "10.0.0.9"}]}, "has an `ip_address`"),
        ({"allowed_address_pairs": ["10.0.0.9/24"]}, "neither an IP address nor a network"),
        ({"allowed_address_pairs": ["224.0.0.18"]}, "multicast"),
        ({"allowed_address_pairs": [{"ip_address": "10.0.0.9", "mac_address": 41135085296}]}, "not a MAC"),
    ],
)
def test_a_bad_nic_is_explained(given, words):
    with pytest.raises(InvalidInput, match=words):
        parse_nics([{"net-name": "net", **given}])


@pytest.mark.parametrize("seed", range(20))
def test_substitute_changes_the_placeholders_and_no_other_byte(seed):
    values = {"name": "web-1", "zone": "zoné %slot%", "slot": "1"}
    pieces = [(f"%{word}%".encode(), value.encode()) for word, value in values.items()]
    pieces += [(it, it) for it in (b"%", b"%%", b"% name%", b"%NAME%", b"%names%", b"\xff\x00", b"\r\n", b"\\1")]
    given, wanted = (b"".join(side) for side in zip(*random.Random(seed).choices(pieces, k=40), strict=True))
    spec = replace(OLD, userdata=base64.b64encode(given).decode())

    assert identity.userdata(spec, values) == spec.userdata
    assert base64.b64decode(identity.userdata(replace(spec, substitute=True), values)) == wanted
