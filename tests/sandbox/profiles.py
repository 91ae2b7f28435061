# SPDX-License-Identifier: GPL-3.0-or-later
"""Configurations that real clouds have, staged with the services' own options. They change nothing that is cached."""

import shutil
from typing import Any

from . import processes
from .client import Client
from .layout import Layout
from .settings import REGION, Settings

Options = dict[str, dict[str, dict[str, Any]]]
"""By service, section and key."""

FAR_CELL = "nova_cell2"

_REGISTERED_LIMITS = {
    "compute": ("servers",),
    "image": ("image_count_total", "image_count_uploading", "image_size_total", "image_stage_total"),
}


def options(settings: Settings) -> list[Options]:
    login = {key: it for key, it in settings.auth("admin", "admin").items() if not key.startswith("project")}
    limits = {**login, "auth_type": "password", "system_scope": "all", "endpoint_region_name": REGION}
    by_profile: dict[str, Options] = {
        "access-rules": {
            name: {"keystone_authtoken": {"service_type": kind}} for name, (kind, _path) in settings.catalog.items()
        },
        "bare-network": {
            "neutron": {"DEFAULT": {"service_plugins": ""}, "securitygroup": {"enable_security_group": False}}
        },
        "late-offload": {"nova": {"DEFAULT": {"shelved_offload_time": 3600}}},
        "min-ttl": {"designate": {"service:central": {"min_ttl": 3}}},
        "neutron-dns": {
            "neutron": {
                "DEFAULT": {"dns_domain": "cloud.test.", "external_dns_driver": "designate"},
                "ml2": {
                    "extension_drivers": "port_security,tag_ports_during_bulk_creation,subnet_dns_publish_fixed_ip"
                },
                "designate": {
                    **settings.auth("admin", "admin"),
                    "auth_type": "password",
                    "url": f"{settings.endpoint('designate')}/v2",
                },
            }
        },
        "routed": {"neutron": {"DEFAULT": {"service_plugins": "router,segments"}}},
        "schedulers": {"nova": {"filter_scheduler": {"ram_weight_multiplier": -100}}},
        "soft-delete": {"nova": {"DEFAULT": {"reclaim_instance_interval": 3600}}},
        "unified-limits": {
            "nova": {
                "quota": {"driver": "nova.quota.UnifiedLimitsDriver"},
                "oslo_limit": {**limits, "endpoint_service_type": "compute"},
            },
            "glance": {
                "DEFAULT": {"use_keystone_limits": True},
                "oslo_limit": {**limits, "endpoint_service_type": "image"},
            },
        },
        "unique-names": {"nova": {"DEFAULT": {"osapi_compute_unique_server_name_scope": "project"}}},
    }
    return [by_profile[name] for name in settings.profiles if name in by_profile]


def before_start(layout: Layout, settings: Settings) -> None:
    if "cells" in settings.profiles:
        database = shutil.copy(layout.database("nova_cell0"), layout.database(FAR_CELL))
        where = ["--database_connection", f"sqlite:///{database}", "--transport-url", "none:///cell2"]
        processes.manage(layout, "nova", ["cell_v2", "create_cell", "--name", "cell2", *where])


def after_start(admin: Client, settings: Settings) -> None:
    if "unified-limits" in settings.profiles:
        services = {it["type"]: it["id"] for it in admin.find("keystone", "/services")}
        limits = [
            {"service_id": services[kind], "region_id": REGION, "resource_name": name, "default_limit": 10_000}
            for kind, names in _REGISTERED_LIMITS.items()
            for name in names
        ]
        admin.call("POST", "keystone", "/registered_limits", {"registered_limits": limits})
