"""The EKS add-ons that a cluster is built on, what the common ones need, and their versions, as of 2026-08.

Sources: the EKS user guide; EKS's DescribeAddonVersions, as recorded in github.com/plumdog/eks-addon-configuration.
"""

from ekspath.catalog.versions import MAX_KUBELET_SKEW

CNI = "vpc-cni"
COREDNS = "coredns"
EBS_CSI = "aws-ebs-csi-driver"
KUBE_PROXY = "kube-proxy"
POD_IDENTITY_AGENT = "eks-pod-identity-agent"

# A node needs these before its pods can work. Most other add-ons need a node to turn active.
BEFORE_NODES = frozenset({CNI, KUBE_PROXY, POD_IDENTITY_AGENT})
DEFAULTS = BEFORE_NODES | {COREDNS}

# The CNI's switch for giving pods subnets of their own.
CUSTOM_NETWORKING = "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"

COREDNS_LABELS = {"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"}

# What must be in the cluster before an add-on is installed.
NEEDS = {"adot": ["cert-manager"], "aws-privateca-connector-for-kubernetes": ["cert-manager"]}

_FIRST_MINOR = 31
# The oldest series that EKS offers for Kubernetes 1.31, 1.32 and so on.
_OLDEST = {
    "adot": "0.109 0.117 0.131 0.141 0.141 0.141",
    "amazon-cloudwatch-observability": "2.0 3.0 3.7 4.3 4.8 5.3",
    "aws-ebs-csi-driver": "1.29 1.29 1.29 1.29 1.38 1.42",
    "aws-efs-csi-driver": "1.5 1.5 1.5 2.1 2.2 3.0",
    "aws-fsx-csi-driver": "1.3 1.3 1.3 1.3 1.3 1.8",
    "aws-guardduty-agent": "1.6 1.8 1.10 1.10 1.12 1.12",
    "aws-mountpoint-s3-csi-driver": "1.6 1.8 1.10 1.11 1.15 1.15",
    "aws-network-flow-monitoring-agent": "1.0 1.0 1.0 1.0 1.1 1.1",
    "aws-privateca-connector-for-kubernetes": "1.6 1.6 1.6 1.6 1.6 1.6",
    "aws-secrets-store-csi-driver-provider": "2.1 2.1 2.1 2.1 2.1 3.0",
    "cert-manager": "1.17 1.17 1.17 1.17 1.17 1.18",
    "coredns": "1.10 1.11 1.11 1.11 1.12 1.13",
    "eks-node-monitoring-agent": "1.0 1.0 1.0 1.4 1.4 1.4",
    "eks-pod-identity-agent": "1.0 1.0 1.0 1.0 1.3 1.3",
    "external-dns": "0.15 0.15 0.16 0.18 0.18 0.18",
    "fluent-bit": "4.0 4.0 4.0 4.0 4.0 4.0",
    "kube-state-metrics": "2.14 2.14 2.15 2.15 2.15 2.15",
    "metrics-server": "0.7 0.7 0.7 0.7 0.7 0.7",
    "prometheus-node-exporter": "1.8 1.8 1.9 1.9 1.9 1.9",
    "snapshot-controller": "6.2 6.2 6.2 6.2 6.2 8.3",
    "vpc-cni": "1.16 1.17 1.17 1.18 1.19 1.19",
}


def oldest_series(name: str, minor: int) -> tuple[int, ...]:
    """The major and minor of an add-on below which EKS offers nothing for this Kubernetes minor. Empty if not known."""
    if name == KUBE_PROXY:
        return (1, minor - MAX_KUBELET_SKEW)
    # A Kubernetes minor that is newer than the table takes nothing older than the last one does.
    series = _OLDEST.get(name, "").split()[: max(0, minor - _FIRST_MINOR + 1)]
    return tuple(map(int, series[-1].split("."))) if series else ()
