# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hosts and flavors that differ from the sandbox's own."""


class Hardware:
    """Traits, devices, flavors and aggregates that last for one test."""

    def __init__(self, project, undo):
        self._project, self._api, self._undo = project, project.api, undo

    def flavor(self, specs):
        name = f"special-{len(self._api.find('nova', '/flavors'))}"
        flavor = self._api.create("nova", "/flavors", name=name, vcpus=1, ram=64, disk=1)["id"]
        self._undo.callback(self._api.call, "DELETE", "nova", f"/flavors/{flavor}")
        self._api.call("POST", "nova", f"/flavors/{flavor}/os-extra_specs", {"extra_specs": specs})
        return flavor

    def traits(self, host, *traits):
        path = f"/resource_providers/{self._provider(host)}/traits"
        for trait in traits:
            if trait.startswith("CUSTOM_"):
                self._placement("PUT", f"/traits/{trait}")
        before = self._placement("GET", path)["traits"]
        self._undo.callback(self._set, path, traits=before)
        self._set(path, traits=[*before, *traits])

    def gpus(self, host, count):
        """Each is a provider of its own, nested in the host's.

        It is emptied afterwards, and stays: a compute service that has cached one that is deleted fails every boot.
        """
        self._placement("PUT", "/resource_classes/CUSTOM_GPU")
        for number in range(count):
            body = {"name": f"{host}-gpu{number}", "parent_provider_uuid": self._provider(host)}
            if not self._placement("GET", f"/resource_providers?name={body['name']}")["resource_providers"]:
                self._placement("POST", "/resource_providers", body)
            path = f"/resource_providers/{self._provider(body['name'])}/inventories"
            self._undo.callback(self._set, path, inventories={})
            self._set(path, inventories={"CUSTOM_GPU": {"total": 1}})

    def limit_vcpus(self, host, max_unit):
        path = f"/resource_providers/{self._provider(host)}/inventories"
        before = self._placement("GET", path)["inventories"]
        self._undo.callback(self._set, path, inventories=before)
        self._set(path, inventories=before | {"VCPU": before["VCPU"] | {"max_unit": max_unit}})

    def aggregate(self, members, metadata):
        path = f"/os-aggregates/{self._api.create('nova', '/os-aggregates', name='special')['id']}"
        self._undo.callback(self._api.call, "DELETE", "nova", path)
        self._api.call("POST", "nova", f"{path}/action", {"set_metadata": {"metadata": metadata}})
        for host in members:
            self._api.call("POST", "nova", f"{path}/action", {"add_host": {"host": host}})
            self._undo.callback(self._api.call, "POST", "nova", f"{path}/action", {"remove_host": {"host": host}})

    def _provider(self, host):
        return self._placement("GET", f"/resource_providers?name={host}")["resource_providers"][0]["uuid"]

    def _set(self, path, **fields):
        self._placement("PUT", path, self._placement("GET", path) | fields)

    def _placement(self, method, path, body=None):
        reply = self._project.admin.placement.request(path, method, json=body, microversion="1.36")
        assert reply.ok, reply.text
        return reply.json() if reply.content else None
