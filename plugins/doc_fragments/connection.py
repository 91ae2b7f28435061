# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options and attributes that every module shares."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cloud:
    description:
      - The name of a cloud in C(clouds.yaml), or a dict that holds a whole cloud configuration.
      - Without it, openstacksdk uses E(OS_CLOUD), the C(OS_*) variables, or the only cloud in C(clouds.yaml).
    type: raw
  auth:
    description:
      - The values that O(auth_type) needs, such as C(auth_url), C(username), C(password) and C(project_name).
      - What it leaves out comes from O(cloud), or else from the default cloud if that has the same Keystone.
      - Passwords, secrets and tokens in it are masked.
    type: dict
  auth_type:
    description: The name of the keystoneauth plugin, such as V(password) or V(v3applicationcredential).
    type: str
  region_name:
    description: The region to work in.
    type: str
  interface:
    description: Which endpoints of the catalog to use. Without it, the cloud's configuration decides.
    type: str
    choices: [admin, internal, public]
    aliases: [endpoint_type]
  validate_certs:
    description: Whether to verify the services' TLS certificates. They are verified unless configured otherwise.
    type: bool
    aliases: [verify]
  ca_cert:
    description: The path of a bundle of CA certificates to verify the services with.
    type: str
    aliases: [cacert]
  client_cert:
    description: The path of a TLS client certificate.
    type: str
    aliases: [cert]
  client_key:
    description: The path of the key of O(client_cert).
    type: str
    aliases: [key]
  api_timeout:
    description: How long to wait for the reply to one request. It is 60 s unless the cloud's configuration sets it.
    type: raw
  wait:
    description: With V(false) the last wait is skipped. A wait that safety or a later step needs never is.
    type: bool
    default: true
  timeout:
    description: How long each single wait may take, such as V(600) or V(10m). It does not bound the whole run.
    type: raw
    default: 600
  sdk_log_path:
    description: A file to which a line is added for each request. It never holds the bodies of requests.
    type: str
  sdk_log_level:
    description: How much of openstacksdk's own logging goes to O(sdk_log_path).
    type: str
    choices: [INFO, DEBUG]
    default: INFO
notes:
  - Every duration is seconds, or text such as V(90s), V(5m), V(12h) or V(30d). A choice may be written in any case.
requirements:
  - Python 3.11 or newer
  - openstacksdk 1.5 or newer
"""

    CHANGES = r"""
options: {}
attributes:
  check_mode:
    description: Writes nothing, and returns the plan for the state that it saw, or the same refusal.
    support: full
  diff_mode:
    description: Shows the state before and after.
    support: full
"""

    INFO = r"""
options: {}
attributes:
  check_mode:
    description: Never changes anything, in check mode or out of it.
    support: full
  diff_mode:
    description: Has no change to show.
    support: N/A
    details: This module changes nothing.
"""
