"""Plausible add-on versions for the fake account, in the series that EKS had reached for Kubernetes 1.36."""

from ekspath.catalog.addons import KUBE_PROXY

_SERIES = {
    "adot": (0, 156),
    "amazon-cloudwatch-observability": (6, 5),
    "aws-ebs-csi-driver": (1, 64),
    "aws-efs-csi-driver": (3, 4),
    "aws-mountpoint-s3-csi-driver": (2, 7),
    "coredns": (1, 14),
    "external-dns": (0, 21),
    "fluent-bit": (5, 1),
    "kube-state-metrics": (2, 19),
    "metrics-server": (0, 9),
    "snapshot-controller": (8, 6),
    "vpc-cni": (1, 23),
}


def addon_version(name: str, kubernetes: int, releases: int, *, newest: bool) -> str:
    """The default moves on by one series with each Kubernetes minor. The newest is above any real version."""
    major, series = _SERIES.get(name, (1, 36))
    own = max(0, series + kubernetes - 36)
    if newest:
        return f"v{major}.{own if name == KUBE_PROXY else max(own, series)}.{20 + releases}-eksbuild.1"
    return f"v{major}.{own}.{releases}-eksbuild.1"
