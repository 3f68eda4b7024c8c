"""Check everything, then declare: no component registers a resource before its plan has passed."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import pulumi
from pulumi.runtime.sync_await import _sync_await

from ekspath import checks
from ekspath.account.credentials import TokenCommand
from ekspath.account.live import Owner
from ekspath.account.lookups import Lookups
from ekspath.account.survey import survey
from ekspath.findings import Finding, KeyPath, Severity, counted
from ekspath.plan.cluster import Plan
from ekspath.resources.startup import while_loading
from ekspath.spec.base import UnreadableError
from ekspath.spec.cluster import ClusterSpec
from ekspath.stackfile.stack import Stack


class RefusedError(pulumi.RunError):
    """The stack has errors. Pulumi prints them with no traceback, and changes nothing.

    Logging them and returning would be an empty program, which `pulumi up` answers by deleting the stack.
    """

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        count = counted(len(self.findings), "error")
        super().__init__("\n\n".join([f"ekspath refused this stack: {count}.", *map(str, self.findings)]))


@dataclass(frozen=True)
class Review:
    """A plan that has passed its checks, and what a component built on it needs to make its own."""

    stack: Stack
    plan: Plan
    token: TokenCommand
    lookups: Lookups

    @classmethod
    def of(
        cls,
        stack: Stack,
        owner: Owner,
        lookups: Lookups,
        concerns: Callable[[KeyPath], bool] | None = None,
    ) -> Self:
        """Raises `RefusedError`. A component that is used alone says which paths it `concerns`."""
        owner = replace(owner, stack=f"{pulumi.get_project()}/{pulumi.get_stack()}")
        kubernetes = False
        with suppress(UnreadableError):
            kubernetes = bool(owner.cluster) and stack.cluster.access.mode.has_aws_auth
        account, token = _sync_await(while_loading(survey(lookups, stack.cluster, owner), kubernetes=kubernetes))
        plan = Plan(stack.cluster, stack.region, account, owner)
        plan.nodes_elsewhere, plan.secrets = concerns is not None, stack.secrets or frozenset()
        found = [*checks.without_silenced(plan, stack.findings), *checks.run(plan, stack.checks)]
        findings = [stack.locate(each) for each in found if not (concerns and each.path) or concerns(each.path)]
        cls.report([finding for finding in findings if finding.severity is not Severity.ERROR])
        if errors := [finding for finding in findings if finding.severity is Severity.ERROR]:
            raise RefusedError(errors)
        return cls(stack, plan, token, lookups)

    @staticmethod
    def report(findings: Iterable[Finding]) -> None:
        for finding in findings:
            (pulumi.warn if finding.severity is Severity.WARNING else pulumi.info)(str(finding))

    def extended(self, changes: Mapping[str, Any], concerns: Callable[[KeyPath], bool], **owners: str) -> Self:
        """The review of a component that is used alone, on top of the one that it attaches to."""
        cluster: ClusterSpec = self.plan.cluster.model_copy(update=changes)
        stack = replace(self.stack, cluster=cluster, findings=())
        return self.of(stack, replace(self.plan.owner, **owners), self.lookups, concerns)


def lookups_for(opts: pulumi.ResourceOptions | None) -> Lookups:
    """Look-ups on the AWS provider that a component with these options hands to its children."""
    opts = opts or pulumi.ResourceOptions()
    given = opts.providers.values() if isinstance(opts.providers, Mapping) else opts.providers or ()
    inherited = opts.parent.get_provider("aws:index:Any") if opts.parent else None
    return Lookups(next((each for each in (opts.provider, *given, inherited) if each and each.package == "aws"), None))
