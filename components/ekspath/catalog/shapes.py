"""The terms in which the catalog describes other programs' settings: add-ons', kubelet's and Bottlerocket's."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias


class Scalar(NamedTuple):
    """A value that is judged as a whole. `kind` is its type, where it has only one."""

    wanted: str
    accepts: Callable[[Any], object]
    kind: type | None = None


class Items(NamedTuple):
    """A list."""

    item: "Shape"


class Table(NamedTuple):
    """A map of like values. If it has `keys`, it takes no others."""

    value: "Shape"
    keys: tuple[str, ...] = ()


class Section(NamedTuple):
    """A map with named keys. A newer release may know more of them."""

    fields: Mapping[str, "Shape"]


Shape: TypeAlias = Scalar | Items | Table | Section


def section(*groups: tuple[Shape, str], **more: Shape) -> Section:
    """A section from pairs of a shape and the keys that have it."""
    return Section({key: shape for shape, keys in groups for key in keys.split()} | more)


def text(wanted: str, pattern: str) -> Scalar:
    return Scalar(wanted, lambda value: isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII), str)


def one_of(words: str) -> Scalar:
    return Scalar(f"one of {', '.join(words.split())}", lambda value: value in words.split(), str)


def integer(lowest: int | None = None, highest: int | None = None) -> Scalar:
    def accepts(value: Any) -> bool:
        whole = type(value) is int or (type(value) is float and value.is_integer())
        return whole and (lowest is None or value >= lowest) and (highest is None or value <= highest)

    bounds = "" if lowest is None else f" of at least {lowest}" if highest is None else f" from {lowest} to {highest}"
    return Scalar(f"a whole number{bounds}", accepts, int)


ANY = Scalar("any value", lambda _: True)
BOOLEAN = Scalar("true or false", lambda value: isinstance(value, bool), bool)
INTEGER = integer()
TEXT = Scalar("text", lambda value: isinstance(value, str), str)
LIST = Items(ANY)
MAP = Table(ANY)
