# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`@frozen` is `@dataclass(frozen=True)`, put off until the class is first used.

A dataclass compiles its methods in every process, and no bytecode is kept of them. The scaling modules define hundreds,
of which a run uses a few dozen.
"""

from __future__ import annotations

import threading
from dataclasses import Field, dataclass, field
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

_unfinished: set[type] = set()
_usable: set[type] = set()
"""Those that are finished, as all their bases are."""
_finishing = threading.RLock()


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    if any(isinstance(it, Field) for it in vars(cls).values()):  # it would show in place of its default
        return dataclass(frozen=True)(cls)
    shape: Any = cls
    shape.__new__, shape.__dataclass_fields__ = staticmethod(_new), _Fields()
    _unfinished.add(cls)
    return cls


def _new(cls: type[T], /, *arguments: Any, **options: Any) -> T:
    if cls not in _usable:
        _finish(cls)
    return object.__new__(cls)


class _Fields:
    """Stands in for what `fields`, `is_dataclass` and the making of a subclass look at."""

    def __get__(self, instance: object, cls: Any) -> Any:
        _finish(cls)
        return cls.__dataclass_fields__


def _finish(cls: type) -> None:
    with _finishing:
        for base in reversed(cls.__mro__):
            if base in _unfinished:
                _unfinished.remove(base)
                dataclass(frozen=True)(base)
        _usable.add(cls)
