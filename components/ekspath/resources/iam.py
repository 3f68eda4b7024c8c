"""An IAM role with its policies."""

from collections.abc import Mapping
from typing import Any

import pulumi
import pulumi_aws as aws

from ekspath.plan.cluster import Plan
from ekspath.plan.iam import RolePlan, document
from ekspath.plan.names import ROLE_PREFIX_LIMIT, prefix


class IamRole:
    """Whatever uses the role depends on `ready`, so that it has its policies from creation to deletion."""

    def __init__(
        self, name: str, purpose: str, role: RolePlan, plan: Plan, tags: Mapping[str, Any], parent: pulumi.Resource
    ) -> None:
        child = pulumi.ResourceOptions(parent=parent)
        boundary = plan.cluster.permissions_boundary
        fixed, path = role.naming.name, role.naming.path
        self.role = aws.iam.Role(
            name,
            name=fixed,
            path=None if path == "/" else path,
            name_prefix=None if fixed else prefix(plan.cluster.name, purpose, limit=ROLE_PREFIX_LIMIT),
            assume_role_policy=as_json(document([role.trust])),
            permissions_boundary=plan.partition.managed_policy(boundary) if isinstance(boundary, str) else boundary,
            tags=tags,
            # The provider would delete a role with a fixed name first, and with it all that runs as the role.
            opts=child.merge(pulumi.ResourceOptions(delete_before_replace=False)) if fixed else child,
        )
        self.arn = self.role.arn
        self.ready: list[pulumi.Resource] = [
            aws.iam.RolePolicyAttachment(f"{name}.{key}", role=self.role.name, policy_arn=arn, opts=child)
            for key, arn in sorted(role.policies.items())
        ]
        if role.statements:
            policy = as_json(document(role.statements))
            self.ready.append(aws.iam.RolePolicy(name, role=self.role.name, policy=policy, opts=child))


def as_json(value: object) -> pulumi.Output[str]:
    return pulumi.Output.json_dumps(value, separators=(",", ":"), sort_keys=True)
