"""Derived names. They are part of the stored format: changing one replaces resources."""

import hashlib
import json
import re

from ekspath.spec.unknown import fill_unknown

# The AWS provider adds 26 characters to a name prefix.
ROLE_PREFIX_LIMIT = 64 - 26
GROUP_PREFIX_LIMIT = 63 - 26
LONG_PREFIX_LIMIT = 128 - 26
QUEUE_PREFIX_LIMIT = 80 - 26


def digest(value: object, length: int = 8) -> str:
    """A stable hash of plain data."""
    return hashlib.sha256(json.dumps(fill_unknown(value), sort_keys=True).encode()).hexdigest()[:length]


def fit(name: str, limit: int) -> str:
    """The name in letters, digits, `-` and `_`, within the limit. Names that differ stay different."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "-", name)
    return safe if safe == name and len(name) <= limit else f"{safe[: limit - 9]}-{digest(name)}"


def prefix(*parts: str, limit: int) -> str:
    """A name prefix. With no fixed name, a replacement is created before the old resource goes."""
    return fit("-".join(parts), limit - 1) + "-"


def label(readable: str, identity: str) -> str:
    """Part of a resource's name: something to recognise it by, and a hash of what it really is."""
    return f"{re.sub(r'[^A-Za-z0-9_-]', '-', readable)[:48]}-{digest(identity)}"
