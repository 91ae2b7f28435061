# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a write did, so that the snapshot can follow without another listing."""

from __future__ import annotations

from dataclasses import dataclass

from ..model.resources import Resource


@dataclass(frozen=True)
class Effect:
    put: tuple[Resource, ...] = ()
    drop: tuple[str, ...] = ()
