"""One set of checks, for `ekspath check`, for previews and updates, and for components used from Python."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from ekspath.checks import (  # noqa: F401 (importing a topic registers its checks)
    access,
    account,
    addon_config,
    addons,
    addresses,
    bootstrap,
    bottlerocket,
    changes,
    cluster,
    deployer,
    disks,
    drift,
    existing_vpc,
    hardware,
    images,
    ingress,
    kubelet,
    labels,
    network,
    node_group,
    node_role,
    placement,
    references,
    rollout,
    silencing,
    tags,
    workloads,
)
from ekspath.checks.registry import CHECKS
from ekspath.findings import Finding, Severity
from ekspath.plan.cluster import Plan
from ekspath.spec.base import UnreadableError

__all__ = ["CHECKS", "TeamCheck", "run", "without_silenced"]

TeamCheck = Callable[[Plan], Iterable[Finding]]
"""A platform team's own check."""

# A value that cannot be right also fails its look-up. One finding says so, and not two.
_CAUSES = {
    "addon-unavailable": ("addon-invalid",),
    "deployer-locked-out": ("arn-elsewhere", "no-admin", "principal-invalid"),
    "endpoint-service-unavailable": ("endpoint-service-invalid",),
    "held-back-group-created": ("version-skew",),
    "image-unavailable": ("release-mismatch", "version-skew"),
    "instance-type-unknown": ("instance-types-invalid",),
}


def run(plan: Plan, extra: Sequence[TeamCheck] = ()) -> list[Finding]:
    """Every finding, once. Without an account in the plan, only those that the file alone gives."""
    findings = _without_echoes([finding for check in CHECKS for finding in check.run(plan)])
    if extra:
        # A team's check declares no codes, so any code may be one of its own.
        findings = [finding for finding in findings if finding.code != "code-unknown"]
    for team_check in extra:
        with suppress(UnreadableError):
            findings.extend(team_check(plan))
    return without_silenced(plan, dict.fromkeys(findings))


def _without_echoes(findings: list[Finding]) -> list[Finding]:
    """Leaves out a finding whose cause is reported at its place, or inside it."""
    places = {(each.code, each.path[:length]) for each in findings for length in range(len(each.path) + 1)}
    return [each for each in findings if not any((cause, each.path) in places for cause in _CAUSES.get(each.code, ()))]


def without_silenced(plan: Plan, findings: Iterable[Finding]) -> list[Finding]:
    silenced = plan.cluster.get("ignore_warnings", ())
    return [each for each in findings if each.severity is Severity.ERROR or each.code.lower() not in silenced]
