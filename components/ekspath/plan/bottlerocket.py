"""Bottlerocket's settings in the form that it takes. Settings that already have that form come out unchanged."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ekspath.catalog.bottlerocket import SETTINGS
from ekspath.catalog.shapes import ANY, MAP, Items, Scalar, Section, Shape, Table
from ekspath.spec.base import merge


def conform(settings: dict[str, Any]) -> dict[str, Any]:
    conformed: dict[str, Any] = _conform(settings, SETTINGS)
    return conformed


def _conform(value: Any, shape: Shape) -> Any:
    if isinstance(shape, Scalar):
        return _convert(value, shape.kind)
    if isinstance(shape, Items):
        items = [value] if isinstance(value, str | int | float) else value
        return [_conform(item, shape.item) for item in items] if isinstance(items, list) else value
    if not isinstance(value, dict) or shape == MAP:
        return value
    if isinstance(shape, Table):
        pairs = value.items() if isinstance(shape.value, Section) else _with_dotted_keys(value)
        return {key: _conform(item, shape.value) for key, item in pairs}
    result: dict[str, Any] = {}
    for key, item in value.items():
        # In a section a dot leads further in, as it does in TOML: `kernel.sysctl`.
        first, _, rest = key.partition(".")
        name, inner = (first, {rest: item}) if rest and first in shape.fields else (key, item)
        result |= merge({name: result.get(name)}, {name: _conform(inner, shape.fields.get(name, ANY))})
    return result


def _with_dotted_keys(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """`{memory: {available: 1Gi}}` as `memory.available`. TOML and `pulumi config set --path` both split such keys."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{rest}", item) for rest, item in _with_dotted_keys(value))
        else:
            yield key, value


def _convert(value: Any, kind: type | None) -> Any:
    if kind is str and isinstance(value, int | float):
        return json.dumps(value)
    written = {int: r"-?(0|[1-9][0-9]{0,17})", bool: "true|false"}.get(kind or str)
    return json.loads(value) if written and isinstance(value, str) and re.fullmatch(written, value) else value
