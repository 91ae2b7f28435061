# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Frozen dataclasses to and from the JSON of a record. docs/state.md has the formats.

Never rename or drop a field of a stored class. A new one needs a default, and `FORMAT_2` or `NOTED` as its metadata.
"""

from __future__ import annotations

import dataclasses
import types
from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")

FORMAT_2 = {"format": 2}
"""Format 1 cannot hold the field. It is written only where it differs from its default."""
NOTED = {"noted": True}
"""The field may be lost without harm. It is kept in the record's notes, not in its document."""


def encode(value: Any) -> Any:
    """Plain JSON types. A field that is None is left out where that is its default."""
    if dataclasses.is_dataclass(value):
        fields = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {field.name: encode(item) for field, item in fields if _is_written(field, item)}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    return value.value if isinstance(value, StrEnum) else value


def decode(shape: type[T], data: Any) -> T:
    """Raises TypeError or ValueError if the data is not of that shape. Unknown fields are passed over."""
    return cast(T, _decode(shape, data))


def unknown_fields(shape: Any, data: Any) -> Iterator[str]:
    """What `decode` passes over, in data that it accepts."""
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is types.UnionType and data is not None:
        yield from unknown_fields(arguments[0], data)
    elif origin is tuple:
        for item in data:
            yield from unknown_fields(arguments[0], item)
    elif isinstance(shape, type) and dataclasses.is_dataclass(shape):
        for name, item in data.items():
            yield from unknown_fields(_hints(shape)[name], item) if name in _hints(shape) else (name,)


def newer_fields(value: Any) -> Iterator[str]:
    """The fields in use that format 1 cannot hold."""
    if isinstance(value, tuple):
        for item in value:
            yield from newer_fields(item)
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            item = getattr(value, field.name)
            if _is_written(field, item):
                yield from (field.name,) if field.metadata == FORMAT_2 else newer_fields(item)


def _is_written(field: dataclasses.Field[Any], item: Any) -> bool:
    if field.metadata:
        return field.metadata == FORMAT_2 and item != field.default
    return not (item is None and field.default is None)


def _decode(shape: Any, data: Any) -> Any:
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is types.UnionType:
        return None if data is None else _decode(arguments[0], data)
    if origin is tuple:
        return tuple(_decode(arguments[0], item) for item in _expect(list, data))
    if origin is dict:
        return _expect(dict, data)
    if isinstance(shape, type) and dataclasses.is_dataclass(shape):
        hints = _hints(shape)
        return shape(**{name: _decode(hints[name], it) for name, it in _expect(dict, data).items() if name in hints})
    return shape(data) if issubclass(shape, StrEnum) else _expect(shape, data)


@cache
def _hints(shape: Any) -> dict[str, Any]:
    """The fields that a document may have."""
    hints = get_type_hints(shape)
    return {field.name: hints[field.name] for field in dataclasses.fields(shape) if field.metadata != NOTED}


def _expect(shape: type, data: Any) -> Any:
    if not isinstance(data, shape):
        raise TypeError(f"it has a {type(data).__name__} where a {shape.__name__} belongs")
    return data
