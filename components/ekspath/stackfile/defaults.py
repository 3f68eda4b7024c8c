"""Lays a stack's own values over the shared defaults."""

from collections.abc import Mapping
from types import UnionType
from typing import Any, Union, get_args, get_origin

from ekspath.spec.base import Spec, is_empty, merge
from ekspath.spec.unknown import Unknown


def lay_over(value: Any, default: Any, kind: Any) -> Any:
    """Sections and maps merge, however their keys are spelt; any other value replaces the default.

    `kind` is the option's annotation, which tells a section's keys from names that the user chose.
    """
    if is_empty(value) or is_empty(default):
        return value if is_empty(default) else default
    if isinstance(value, Unknown):
        return value
    if get_origin(kind) in {Union, UnionType}:
        kind = get_args(kind)[0]
    if isinstance(kind, type) and issubclass(kind, Spec):
        value, default = kind.tidy(value), kind.tidy(default)
        kinds = {key: kind.model_fields[name].annotation for key, name in kind.names_by_key().items()}
        return _merged(value, default, kinds, None)
    if get_origin(kind) is dict:
        return _merged(value, default, {}, get_args(kind)[1])
    # A free document, such as an add-on's configuration, has no annotation to follow.
    both = kind is Any and isinstance(value, Mapping) and isinstance(default, Mapping)
    return merge(default, value) if both else value


def _merged(value: Any, default: Any, kinds: Mapping[str, Any], other_kind: Any) -> Any:
    if not (isinstance(value, dict) and isinstance(default, dict)):
        return value
    return default | {key: lay_over(item, default.get(key), kinds.get(key, other_kind)) for key, item in value.items()}
