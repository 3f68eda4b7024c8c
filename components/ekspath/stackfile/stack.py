"""A stack as it was read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ekspath.checks import TeamCheck
from ekspath.findings import Finding
from ekspath.spec.cluster import ClusterSpec


def _as_it_is(finding: Finding) -> Finding:
    return finding


@dataclass(frozen=True)
class Stack:
    """A cluster's spec with all else that its stack says. `Stack(spec)` serves a spec that was written in Python."""

    cluster: ClusterSpec
    region: str | None = None
    findings: Sequence[Finding] = ()
    """What reading found."""
    checks: Sequence[TeamCheck] = ()
    secrets: frozenset[str] | None = None
    """The plaintexts of the secure values that could be located, or None if the config has no secure value."""
    locate: Callable[[Finding], Finding] = _as_it_is
    """Adds the file and the line to a finding."""
