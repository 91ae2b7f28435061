# SPDX-License-Identifier: GPL-3.0-or-later
"""Neutron's own DNS integration. It is off unless the project's `publishes` is "fixed" or "floating"."""


def rename(project, port, name):
    if not project.publishes:
        return
    if project.publishes == "fixed" and name != port.get("dns_name", ""):
        _move(project, port["fixed_ips"][0]["ip_address"], port.get("dns_name"), name)
    port["dns_name"] = name


def follow(project, floating):
    """A floating IP takes its port's name, but only when it is written itself."""
    name = project.ports.get(floating["port_id"], {}).get("dns_name")
    if project.publishes and name != floating.get("published"):
        _move(project, floating["floating_ip_address"], floating.get("published"), name)
        floating["published"] = name


def _move(project, address, old, new):
    if project.names.get(old) == address:
        del project.names[old]
    if new:
        project.names.setdefault(new, address)
