"""What a component needs of the cluster that it attaches to."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import pulumi
import pulumi_aws as aws

from ekspath.plan.cluster import Plan
from ekspath.resources.network import Network
from ekspath.resources.review import Review

if TYPE_CHECKING:
    import pulumi_kubernetes as k8s


@dataclass
class Attached:
    """What one component made for the whole cluster, and later ones rely on."""

    aws_auth: dict[pulumi.Resource, pulumi.Resource] = field(default_factory=dict)
    """The ConfigMap that maps each node role."""
    autoscaling_role_arn: pulumi.Input[str] | None = None


class ClusterRef(Protocol):
    """A `ControlPlane` is one."""

    review: Review
    plan: Plan
    network: Network
    cluster: aws.eks.Cluster
    oidc_provider: aws.iam.OpenIdConnectProvider
    security_group_id: pulumi.Output[str]
    service_cidr: pulumi.Output[str]
    addons: dict[str, aws.eks.Addon]
    ready_for_nodes: list[pulumi.Resource]
    attached: Attached

    @property
    def provider(self) -> k8s.Provider: ...
