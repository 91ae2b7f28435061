# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds of resource. Each implements a few small interfaces; CONTRIBUTING.md lists them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

from .group import Setting


class Kind:
    """Only the methods that are given a cloud or a resolver may use one."""

    settings: ClassVar[Sequence[Setting[Any]]] = ()


K = TypeVar("K", bound=Kind)


class Kinds:
    """The kinds, in the order in which a member is built."""

    def __init__(self, *kinds: Kind) -> None:
        self.settings = [setting for kind in kinds for setting in kind.settings]
        self._by_interface: dict[type, list[Any]] = {}
        for kind in kinds:
            for interface in type(kind).__mro__:
                self._by_interface.setdefault(interface, []).append(kind)

    def of(self, interface: type[K]) -> Sequence[K]:
        return self._by_interface.get(interface, ())
