"""The checks cannot see into an Output, so one that would harm a running group is refused once it is known.

Whatever takes the checked value then stays as it is, and a failed update deletes nothing.
"""

from collections.abc import Iterable

import pulumi

from ekspath.checks.rollout import lost_pin
from ekspath.findings import Finding
from ekspath.plan.rollout import Rollout
from ekspath.resources.review import RefusedError

_MIGRATE = "add a new group, drain this one, then remove it"


def checked_role(arn: pulumi.Output[str], rollouts: Iterable[Rollout]) -> pulumi.Output[str]:
    watched = [each for each in rollouts if each.has_unknown_role and _must_stay(each)]

    def check(known: str) -> str:
        _refuse("role", [each for each in watched if each.live and each.live.role_arn != known])
        return known

    return arn.apply(check)


def checked_subnets(ids: pulumi.Output[list[str]], rollout: Rollout) -> pulumi.Output[list[str]]:
    def check(known: list[str]) -> list[str]:
        if rollout.live and rollout.leaves_subnets(rollout.live, frozenset(known)):
            _refuse("subnets", [rollout])
        return known

    return ids.apply(check) if rollout.has_unknown_subnets and _must_stay(rollout) else ids


def checked_template_version(version: pulumi.Output[str], rollout: Rollout) -> pulumi.Output[str]:
    def check(known: str) -> str:
        if rollout.live and known != rollout.live.template_version:
            raise RefusedError([Finding("pin-lost", *lost_pin(rollout, replaceable=False))])
        return known

    return version.apply(check) if rollout.roll_would_lose_pin and not rollout.replaces else version


def _must_stay(rollout: Rollout) -> bool:
    """The provider replaces a managed group by itself. It would change a self-managed one under its running nodes."""
    replaced = rollout.group.spec.allow_replacement and (rollout.group.is_managed or rollout.replaces)
    return rollout.live is not None and rollout.live.running and not replaced


def _refuse(what: str, rollouts: list[Rollout]) -> None:
    if rollouts:
        raise RefusedError(
            Finding(
                "group-replaced",
                each.group.path(),
                f"An Output has changed the {what} of {each.group.name}, which its running nodes cannot keep.",
                f"{_MIGRATE}; or set `allowReplacement: true`." if each.group.is_managed else f"{_MIGRATE}.",
            )
            for each in rollouts
        )
