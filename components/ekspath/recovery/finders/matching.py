"""Tells whether something in AWS is what a pending create asked for."""

from collections.abc import Iterable, Mapping
from typing import Any

from ekspath.account.live import Tag

# The AWS provider adds a timestamp and a counter of this length to a name prefix.
_SUFFIX_LENGTH = 26


class NotOursError(Exception):
    """The inputs are not those that ekspath gives, so a team's own code declared this resource."""


class Inputs(dict[str, Any]):
    """The inputs of a pending create. ekspath always gives those that a finder reads by subscript."""

    def __missing__(self, key: str) -> Any:
        raise NotOursError


def tags_of(tags: Mapping[str, str] | Iterable[Mapping[str, str]] | None) -> dict[str, str]:
    """Tags in any of the forms that AWS and the provider have for them."""
    if isinstance(tags, Mapping):
        return dict(tags)
    pairs = ({key.lower().removeprefix("tag"): value for key, value in tag.items()} for tag in tags or ())
    return {pair["key"]: pair.get("value", "") for pair in pairs}


def is_tagged(inputs: Inputs, tags: Any) -> bool:
    """The call that creates a resource also sets its tags, which name the stack, the component and the purpose."""
    given = tags_of(inputs.get("tags"))
    if Tag.STACK not in given:
        raise NotOursError
    found = tags_of(tags)
    return all(found.get(key) == value for key, value in given.items() if key == "Name" or key.startswith("ekspath:"))


def is_named(inputs: Inputs, name: str, key: str = "name") -> bool:
    """The length tells the names that come from the prefix `web-` from those that come from `web-spot-`."""
    if prefix := inputs.get(f"{key}Prefix"):
        return name.startswith(prefix) and len(name) == len(prefix) + _SUFFIX_LENGTH
    return name == inputs.get(key)
