"""Plain data, as AWS and Kubernetes exchange it."""

from typing import Any

Json = dict[str, Any]


def as_list(value: Any) -> list[Any]:
    """Policies and settings may give one value in place of a list."""
    return value if isinstance(value, list) else [value]
