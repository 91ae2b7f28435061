# SPDX-License-Identifier: GPL-3.0-or-later
"""Servers as other tools leave them, and what the cloud shows of them."""

from tests.harness import wait_until
from tests.integration.harm.scenes import in_record

MEMBER = "scaling_group_member"


def public_id(project):
    return project.api.find("neutron", "/networks", name="public")[0]["id"]


def port_of(project, server):
    (port,) = [it for it in project.ports() if it["device_id"] == server["id"]]
    return port


def give_address(project, server, **fields):
    port_id = port_of(project, server)["id"]
    made = project.client().create(
        "neutron", "/floatingips", floating_network_id=public_id(project), port_id=port_id, **fields
    )
    return made["floating_ip_address"]


def give_volume(project, server, name):
    """One that Nova would delete with the server."""
    volume = project.client().create("cinder", "/volumes", name=name, size=1)

    def status():
        return project.api.call("GET", "cinder", f"/volumes/{volume['id']}")["volume"]["status"]

    wait_until(lambda: status() == "available")
    attachment = {"volumeId": volume["id"], "delete_on_termination": True}
    project.client().call(
        "POST", "nova", f"/servers/{server['id']}/os-volume_attachments", {"volumeAttachment": attachment}
    )
    wait_until(lambda: status() == "in-use")
    return volume["id"]


def boot_on_own_port(project, name, **options):
    """As Terraform and Heat do. For `project.boot` Nova makes the port, as for openstack.cloud.server."""
    port = project.client().create("neutron", "/ports", network_id=project.network_id, description="made by hand")
    return project.boot(name, networks=[{"port": port["id"]}], **options)


def wiring(project):
    """By port: its fixed addresses, its MAC address and its floating IP."""
    floating = {it["port_id"]: it["floating_ip_address"] for it in project.floating_ips()}
    return {it["id"]: (it["fixed_ips"], it["mac_address"], floating.get(it["id"])) for it in project.ports()}


def marked(project):
    """The ids of all that carries anything of a group's."""
    found = [
        *((it, [it["metadata"], it["tags"]]) for it in project.servers()),
        *((it, it["description"]) for it in (*project.ports(), *project.floating_ips())),
        *((it, it["metadata"]) for it in project.volumes()),
    ]
    return {it["id"] for it, texts in found if "flotilla" in str(texts)}


def everything(project):
    found = project.resources()
    return {key for kind in ("servers", "ports", "floating_ips", "volumes") for key in found[kind]}


def nova_actions(project):
    """What was done to each server."""
    paths = {it["id"]: f"/servers/{it['id']}/os-instance-actions" for it in project.servers()}
    return {
        key: [it["action"] for it in project.api.call("GET", "nova", path)["instanceActions"]]
        for key, path in paths.items()
    }


def handovers(project):
    """What the record holds of adoptions and detachments."""
    return in_record(project) & {"arriving", "adopted", "departing", "brought_addresses"}
