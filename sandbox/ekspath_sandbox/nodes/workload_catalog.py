"""The Deployments and DaemonSets that each add-on consists of, with the defaults that decide where their pods go."""

from dataclasses import dataclass, field

from ekspath_sandbox.documents import Json

_CRITICAL = {"key": "CriticalAddonsOnly", "operator": "Exists"}
_EVERY_TAINT = ({"operator": "Exists"},)


@dataclass(frozen=True)
class Workload:
    name: str
    replicas: int | None
    """None for a DaemonSet."""
    section: str = ""
    """The key of the add-on's configuration that holds its settings, unless they are at the top."""
    tolerations: tuple[Json, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    """Those of its pods, if they are not `app: NAME`."""
    max_unavailable: int | None = None
    """Its disruption budget, if it has one."""


def _daemon_set(name: str, section: str = "", labels: dict[str, str] | None = None) -> Workload:
    return Workload(name, None, section, _EVERY_TAINT, labels or {})


def _driver(prefix: str, *tolerations: Json, max_unavailable: int | None = None) -> tuple[Workload, ...]:
    controller = Workload(
        f"{prefix}-csi-controller", 2, "controller", (_CRITICAL, *tolerations), max_unavailable=max_unavailable
    )
    return controller, _daemon_set(f"{prefix}-csi-node", "node")


_BRIEFLY = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
_DNS_LABELS = {"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"}

WORKLOADS: dict[str, tuple[Workload, ...]] = {
    "vpc-cni": (_daemon_set("aws-node", labels={"k8s-app": "aws-node"}),),
    "kube-proxy": (_daemon_set("kube-proxy", labels={"k8s-app": "kube-proxy"}),),
    "coredns": (Workload("coredns", 2, "", (_CRITICAL,), _DNS_LABELS, max_unavailable=1),),
    "eks-pod-identity-agent": (_daemon_set("eks-pod-identity-agent"),),
    "eks-node-monitoring-agent": (_daemon_set("eks-node-monitoring-agent", "nodeAgent"),),
    "aws-guardduty-agent": (_daemon_set("aws-guardduty-agent"),),
    "aws-ebs-csi-driver": _driver("ebs", _BRIEFLY, max_unavailable=1),
    "aws-efs-csi-driver": _driver("efs", {"key": "efs.csi.aws.com/agent-not-ready", "operator": "Exists"}),
    "aws-fsx-csi-driver": _driver("fsx", _BRIEFLY),
    "aws-mountpoint-s3-csi-driver": (
        Workload("s3-csi-controller", 1, "controller", (_CRITICAL,)),
        _daemon_set("s3-csi-node", "node"),
    ),
    "snapshot-controller": (Workload("snapshot-controller", 2, "", (_CRITICAL,)),),
    "amazon-cloudwatch-observability": (
        Workload("amazon-cloudwatch-observability-controller-manager", 1, "", _EVERY_TAINT),
        _daemon_set("cloudwatch-agent"),
        _daemon_set("fluent-bit"),
    ),
    "adot": (Workload("opentelemetry-operator", 1),),
    "external-dns": (Workload("external-dns", 1),),
    "metrics-server": (Workload("metrics-server", 2, "", (_CRITICAL,)),),
    "kube-state-metrics": (Workload("kube-state-metrics", 1),),
    "cert-manager": (
        Workload("cert-manager", 1),
        Workload("cert-manager-cainjector", 1, "cainjector"),
        Workload("cert-manager-webhook", 1, "webhook"),
    ),
}
