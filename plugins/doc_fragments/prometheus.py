# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option of the modules that ask Prometheus."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  prometheus:
    description:
      - Where queries are sent, from the machine that runs the module. Any server with Prometheus's query API
        will do.
      - None of this is stored, and the address and the secrets are never shown.
    type: dict
    suboptions:
      url:
        description:
          - Such as V(https://prometheus.example.com), with a path if it is served under one.
          - Its parameters, such as C(?tenant=shop), are sent with each query. C(query), C(time) and those of
            Prometheus's graph page are left out.
        type: str
        required: true
      token:
        description: A bearer token.
        type: str
      username:
        description: For basic authentication.
        type: str
      password:
        description: For basic authentication.
        type: str
      headers:
        description:
          - More HTTP headers by their names, such as C(X-Scope-OrgID) for Mimir. Their values count as secrets.
          - They go only to O(prometheus.url), since a redirect is never followed.
        type: dict
      ca_cert:
        description: A file with the certificates to trust, in place of the system's.
        type: path
      timeout:
        description: How long to wait for the answers, in seconds or as text such as V(30s).
        type: raw
        default: 10
"""
