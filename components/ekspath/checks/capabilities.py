"""Checks of EKS Capabilities."""

import re
from collections.abc import Sequence

from ekspath.catalog.kubernetes import DNS_LABEL
from ekspath.catalog.regions import REGION
from ekspath.checks.registry import Problem, Problems, error, warning
from ekspath.plan.access import policy_name
from ekspath.plan.cluster import Plan
from ekspath.spec.capabilities import ArgoCdSpec


@error("capability-invalid")
def capability_invalid(plan: Plan) -> Problems:
    """EKS does not accept a capability."""
    for key, spec in plan.cluster.capabilities.turned_on().items():
        path = ("capabilities", key)
        if not plan.access.mode.has_entries:
            message = "EKS admits a capability through an access entry, and CONFIG_MAP mode has none."
            yield Problem(path, message, "use `access.mode: API_AND_CONFIG_MAP`.")
        if spec.access_policy and not re.fullmatch(r"[A-Z]\w+Policy", policy_name(spec.access_policy)):
            fix = "write `view`, `edit`, `admin`, `cluster-admin` or the name of an EKS access policy."
            yield Problem((*path, "accessPolicy"), f"EKS has no access policy {spec.access_policy}.", fix)
        if isinstance(spec, ArgoCdSpec):
            yield from _argo_cd(plan, spec)


def _argo_cd(plan: Plan, spec: ArgoCdSpec) -> Problems:
    instance = f"arn:{plan.partition.name}:sso:::instance/"
    forms: dict[str, tuple[Sequence[object], str, str]] = {
        "identityCenterArn": ([spec.identity_center_arn], rf"{instance}[\w.-]+", f"{instance}ssoins-0123456789abcdef"),
        "identityCenterRegion": ([spec.identity_center_region], REGION.pattern, "us-east-1"),
        "namespace": ([spec.namespace], DNS_LABEL.pattern, "argocd"),
        "vpcEndpoints": (spec.vpc_endpoints, r"vpce-[0-9a-f]+", "vpce-0123456789abcdef0"),
    }
    for key, (values, pattern, example) in forms.items():
        for value in values:
            if isinstance(value, str) and not re.fullmatch(pattern, value):
                yield Problem(("capabilities", "argocd", key), f"EKS refuses {value}.", f"write it as in {example}.")


@warning("capability-unusable")
def capability_unusable(plan: Plan) -> Problems:
    """A capability would be paid for, and could not be used."""
    for key, spec in plan.cluster.capabilities.turned_on().items():
        if key == "ack" and not (spec.policies or spec.statements):
            message = "Its role has no permissions, so it can create nothing in AWS."
            yield Problem(("capabilities", key), message, "give `policies` or `statements`.")
        if isinstance(spec, ArgoCdSpec) and not any(
            each.users or each.groups for each in (spec.admins, spec.editors, spec.viewers)
        ):
            message = "Nobody has a role in Argo CD, so nobody can use its web interface."
            yield Problem(("capabilities", key), message, "list users or groups under `admins`.")
