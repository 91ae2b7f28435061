# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 159, on clouds that the sandbox does not stage."""

from dataclasses import replace

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.dns_record import reading
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.port.model import Port
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.questions import Network, Subnets

from tests.unit.scaling.scenes import ALL_IS_WELL, context, recorded, words
from tests.unit.scaling.test_dns import DNS, FIXED, PLAIN, plain


@pytest.mark.parametrize(("domain", "name"), [("openstacklocal.", None), ("cloud.test.", "")])
def test_a_port_can_be_named_only_if_neutron_has_a_domain_of_its_own(domain, name):
    assigned = [{"hostname": "host-1", "fqdn": f"host-1.{domain}"}]
    item = {"id": "port", "network_id": "net", "fixed_ips": [], "device_id": "", "dns_name": ""}
    assert Port.of({**item, "dns_assignment": assigned}).dns_name == name


@pytest.mark.parametrize(
    ("network", "records", "refused"),
    [
        ({}, [], False),
        ({"provider:network_type": "flat"}, [], True),
        ({"project_id": "other", "shared": True}, [], True),
        ({"project_id": "other", "shared": True}, [FIXED], False),
        ({"project_id": "other", "shared": True, "router:external": True}, [], False),
        ({"project_id": "other", "shared": True, "dns_domain": "other.test."}, [], False),
    ],
)
def test_dns_is_refused_in_the_zone_of_what_may_be_a_provider_network(network, records, refused):
    resources = [*(replace(it, dns_name="web-1") if isinstance(it, Port) else it for it in PLAIN), *records]
    answers = {
        reading.ZoneContents: reading.Zone({}, {}),
        Network: {**ALL_IS_WELL[Network], "dns_domain": DNS.zone, **network},
        Subnets: [{"id": "subnet"}],
    }
    assert ("problem" in words(context(plain(2), resources, notes=recorded(resources)), answers)) == refused
