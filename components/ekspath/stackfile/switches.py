"""`NAME: false` and `NAME: true`, with which a stack says what it takes from the shared defaults."""

from collections.abc import Mapping

from ekspath.findings import Finding, KeyPath, Severity

INHERITED = "inherited"
"""The name that stands for everything that a list inherits."""


def switches_in(item: object) -> dict[str, bool]:
    """The switches that an item of a list consists of. Any other item has none."""
    if isinstance(item, Mapping) and all(isinstance(value, bool) for value in item.values()):
        return {str(name).strip(): value for name, value in item.items()}
    return {}


def not_inherited(path: KeyPath, name: str) -> Finding:
    message = f"The shared defaults have no `{name}` here, so this line has no effect."
    return Finding("not-inherited", path, message, "correct the name, or remove the line.", Severity.WARNING)
