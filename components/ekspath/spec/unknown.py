"""Values that are not known yet. Code asks `is_known`, and does not care why one is not."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

# It is hashed into names and fingerprints, so it is part of the stored format.
_PLACEHOLDER = "(an Output)"


@dataclass(frozen=True)
class Unknown:
    """Stands for a value that is not known yet, such as a secure value offline, or an Output in a preview."""

    source: str


def is_output(value: object) -> bool:
    """Whether this is a Pulumi `Output`, told without importing Pulumi."""
    return any(kind.__name__ == "Output" and kind.__module__.startswith("pulumi") for kind in type(value).__mro__)


def _is_unknown(value: object) -> bool:
    return not isinstance(value, str | int | None) and (isinstance(value, Unknown) or is_output(value))


def unknown_parts(value: object) -> Iterator[Any]:
    """Each `Unknown` and each `Output` in a value."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from unknown_parts(item)
    elif _is_unknown(value):
        yield value


def is_known(value: object) -> bool:
    return next(unknown_parts(value), None) is None


def fill_unknown(value: Any, fill: Callable[[Any], object] = lambda _: _PLACEHOLDER) -> Any:
    """The value with something in place of each part that is not known. By default that is a piece of text."""
    if isinstance(value, Mapping):
        return {key: fill_unknown(item, fill) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [fill_unknown(item, fill) for item in value]
    return fill(value) if _is_unknown(value) else value
