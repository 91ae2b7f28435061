# SPDX-License-Identifier: GPL-3.0-or-later
"""What each service does with the requests that the scaling modules send. Importing this lists their routes."""

from . import cinder, designate, glance, neutron, nova, octavia, security_groups

__all__ = ["cinder", "designate", "glance", "neutron", "nova", "octavia", "security_groups"]
