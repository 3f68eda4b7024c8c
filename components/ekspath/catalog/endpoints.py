"""The VPC endpoints that a cluster gets without naming them. Source: the EKS user guide's private clusters, 2024-12."""

from ekspath.catalog.permissions import karpenter
from ekspath.catalog.permissions.addons import ADDON_WORKLOADS
from ekspath.catalog.permissions.presets import PRESETS

GATEWAY = "s3"
FOR_NODES = ("ec2", "ecr.api", "ecr.dkr", "sts")
FOR_POD_IDENTITY = ("eks-auth",)
FOR_SESSION_MANAGER = ("ssm", "ssmmessages")

IMPLIED = frozenset((*FOR_NODES, *FOR_POD_IDENTITY, *FOR_SESSION_MANAGER, *karpenter.ENDPOINTS)).union(
    *(each.endpoints for each in (*ADDON_WORKLOADS.values(), *PRESETS.values()))
)
"""Every interface endpoint that some feature needs in a VPC without NAT."""
