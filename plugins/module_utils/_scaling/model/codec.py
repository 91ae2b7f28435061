# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Frozen dataclasses to and from the JSON of a record. docs/contributing/state.md has the format.

A new field of a stored class needs a default, and nothing else. Never rename or drop one, or change its default: a
field at its default is not written.
"""

from __future__ import annotations

import dataclasses
import types
from collections.abc import Callable, Iterator, Mapping
from enum import StrEnum
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
Part = TypeVar("Part")


def encode(value: Any) -> Any:
    """Plain JSON types."""
    if dataclasses.is_dataclass(value):
        fields = ((name, getattr(value, name), default) for name, default in _defaults(value.__class__))
        return {name: encode(item) for name, item, default in fields if item != default}
    if isinstance(value, tuple | frozenset):
        return [encode(item) for item in (value if isinstance(value, tuple) else sorted(value))]
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    return value.value if isinstance(value, StrEnum) else value


def decode(shape: type[T], data: Any) -> T:
    """Raises TypeError or ValueError if the data is not of that shape. Unknown fields are passed over."""
    return cast(T, _decode(shape, data))


def rebuilt(value: T, shape: type[Part], change: Callable[[Part], Part]) -> T:
    """With each part of that very type changed, wherever in the value it is."""

    def walk(item: Any) -> Any:
        if type(item) is shape:
            return change(item)
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            return type(item)(**{it.name: walk(getattr(item, it.name)) for it in dataclasses.fields(item)})
        if isinstance(item, tuple):
            return tuple(map(walk, item))
        return {key: walk(it) for key, it in item.items()} if isinstance(item, dict) else item

    return cast(T, walk(value))


def unknown_fields(shape: Any, data: Any) -> Iterator[str]:
    """What `decode` passes over, in data that it accepts."""
    origin, inner, hints = _parts(shape)
    if origin is types.UnionType:
        yield from () if data is None else unknown_fields(inner, data)
    elif origin:
        for item in data.values() if origin is dict else data:
            yield from unknown_fields(inner, item)
    elif hints:
        for name, item in data.items():
            yield from unknown_fields(hints[name], item) if name in hints else (name,)


def _decode(shape: Any, data: Any) -> Any:
    origin, inner, hints = _parts(shape)
    if origin is types.UnionType:
        return None if data is None else _decode(inner, data)
    if origin is dict:
        return {key: _decode(inner, item) for key, item in _expect(dict, data).items()}
    if origin:
        return origin(_decode(inner, item) for item in _expect(list, data))
    if hints:
        return shape(**{name: _decode(hints[name], it) for name, it in _expect(dict, data).items() if name in hints})
    if shape is Any:
        return data
    return shape(data) if issubclass(shape, StrEnum) or (shape, type(data)) == (float, int) else _expect(shape, data)


@cache
def _parts(shape: Any) -> tuple[Any, Any, dict[str, Any]]:
    """For a container or `X | None`, which it is and what it holds. For a dataclass, the shapes of its fields."""
    if origin := get_origin(shape):
        return (dict, get_args(shape)[1], {}) if origin in (dict, Mapping) else (origin, get_args(shape)[0], {})
    return None, None, get_type_hints(shape) if dataclasses.is_dataclass(shape) else {}


@cache
def _defaults(shape: Any) -> list[tuple[str, Any]]:
    fields = dataclasses.fields(shape)
    return [(it.name, it.default_factory() if callable(it.default_factory) else it.default) for it in fields]


def _expect(shape: type, data: Any) -> Any:
    if not isinstance(data, shape):
        raise TypeError(f"it has a {type(data).__name__} where a {shape.__name__} belongs")
    return data
