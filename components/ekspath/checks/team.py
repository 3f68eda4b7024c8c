"""Runs a platform team's own checks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ekspath.findings import Finding, Severity
from ekspath.plan.cluster import Plan
from ekspath.spec.base import UnreadableError

TeamCheck = Callable[[Plan], Iterable[Finding]]
"""A platform team's own check."""

BROKEN = "guard-rail-broken"


def run_team_check(check: TeamCheck, plan: Plan) -> Iterator[Finding]:
    try:
        for finding in check(plan):
            yield _as_warning(finding) if _lifts_protection(plan) else finding
    except UnreadableError:
        return
    except Exception as error:  # The team's function can raise anything.
        if not _lifts_protection(plan):
            raise
        yield _as_warning(Finding(BROKEN, (), f"A check of yours failed: {type(error).__name__}: {error}.", ""))


def excuse_broken_checks(plan: Plan, findings: Iterable[Finding]) -> list[Finding]:
    """For the findings of a stack file, which say that a team's check could not be imported."""
    return [_as_warning(each) if each.code == BROKEN and _lifts_protection(plan) else each for each in findings]


def _lifts_protection(plan: Plan) -> bool:
    """A stack that breaks a newer rule must not have to be repaired before it can be destroyed."""
    return plan.live.protected and plan.cluster.get("deletion_protection") is False


def _as_warning(finding: Finding) -> Finding:
    if finding.severity is not Severity.ERROR:
        return finding
    message = f"{finding.message} It does not block this update, which turns `deletionProtection` off."
    return replace(finding, message=message, severity=Severity.WARNING)
