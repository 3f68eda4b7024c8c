"""A stack as it was read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ekspath.checks import TeamCheck
from ekspath.findings import Finding
from ekspath.plan.secrets import Secrets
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
    secrets: Secrets = field(default_factory=Secrets)
    locate: Callable[[Finding], Finding] = _as_it_is
    """Adds the file and the line to a finding."""
