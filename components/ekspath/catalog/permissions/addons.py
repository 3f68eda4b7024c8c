"""EKS add-ons that call AWS, and what each needs.

Sources: the EKS user guide (2024-12), and the IAM pages of the VPC CNI and the EBS CSI driver (2026-08).
"""

from collections.abc import Sequence
from typing import Any

from ekspath.catalog.permissions.model import Scope, Statement, Workload
from ekspath.catalog.permissions.presets import PRESETS
from ekspath.catalog.permissions.statements import allow, allow_in_region, arns


def _cni_ipv6(scope: Scope, _resources: Sequence[Any]) -> list[Statement]:
    return [
        allow_in_region(
            scope,
            "ec2",
            """AssignIpv6Addresses DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces
            DescribeSecurityGroups DescribeSubnets DescribeTags""",
        ),
        allow("ec2", "CreateTags", arns(scope, "ec2", "network-interface/*")),
    ]


def volume_keys(_scope: Scope, keys: Sequence[Any]) -> list[Statement]:
    """The managed policy covers only volumes under the AWS-managed key."""
    if not keys:
        return []
    return [
        allow("kms", "CreateGrant ListGrants RevokeGrant", keys, Bool={"kms:GrantIsForAWSResource": "true"}),
        allow(
            "kms",
            "Decrypt DescribeKey Encrypt GenerateDataKey GenerateDataKeyWithoutPlaintext ReEncryptFrom ReEncryptTo",
            keys,
        ),
    ]


# AWS has no managed policy for the CNI on IPv6.
CNI_IPV6 = Workload("kube-system", "aws-node", statements=_cni_ipv6, endpoints=("ec2",))

ADDON_WORKLOADS: dict[str, Workload] = {
    "vpc-cni": Workload("kube-system", "aws-node", ("AmazonEKS_CNI_Policy",), endpoints=("ec2",)),
    "aws-ebs-csi-driver": Workload(
        "kube-system",
        "ebs-csi-controller-sa",
        # It reaches only volumes and snapshots with the driver's tag. Unlike its predecessor, it has no path.
        ("AmazonEBSCSIDriverPolicyV2",),
        statements=volume_keys,
        takes_resources=True,
        endpoints=("ec2",),
    ),
    "aws-efs-csi-driver": Workload(
        "kube-system",
        "efs-csi-controller-sa",
        ("service-role/AmazonEFSCSIDriverPolicy",),
        endpoints=("ec2", "elasticfilesystem"),
    ),
    "amazon-cloudwatch-observability": Workload(
        "amazon-cloudwatch",
        "cloudwatch-agent",
        ("CloudWatchAgentServerPolicy",),
        endpoints=("ec2", "logs", "monitoring"),
    ),
    # AWS suggests full access to Route 53 for the add-on. The project's own policy is much narrower.
    "external-dns": PRESETS["external-dns"],
}
