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
    startup_taint: str | None = None
    """The key of a taint that its pod takes off its node once it runs."""


def _daemon_set(name: str, section: str = "", labels: dict[str, str] | None = None) -> Workload:
    return Workload(name, None, section, _EVERY_TAINT, labels or {})


def _driver(name: str, *tolerations: Json, replicas: int = 2, budget: int | None = None) -> tuple[Workload, ...]:
    node = Workload(f"{name}-csi-node", None, "node", _EVERY_TAINT, startup_taint=f"{name}.csi.aws.com/agent-not-ready")
    return Workload(f"{name}-csi-controller", replicas, "controller", tolerations, max_unavailable=budget), node


_BRIEFLY = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
_DNS_LABELS = {"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"}

WORKLOADS: dict[str, tuple[Workload, ...]] = {
    "vpc-cni": (_daemon_set("aws-node", labels={"k8s-app": "aws-node"}),),
    "kube-proxy": (_daemon_set("kube-proxy", labels={"k8s-app": "kube-proxy"}),),
    "coredns": (Workload("coredns", 2, "", (_CRITICAL,), _DNS_LABELS, max_unavailable=1),),
    "eks-pod-identity-agent": (_daemon_set("eks-pod-identity-agent"),),
    "eks-node-monitoring-agent": (_daemon_set("eks-node-monitoring-agent", "nodeAgent"),),
    "aws-guardduty-agent": (_daemon_set("aws-guardduty-agent"),),
    "aws-ebs-csi-driver": _driver("ebs", _CRITICAL, _BRIEFLY, budget=1),
    "aws-efs-csi-driver": _driver("efs", *_EVERY_TAINT),
    "aws-fsx-csi-driver": _driver("fsx", _CRITICAL, _BRIEFLY),
    "aws-mountpoint-s3-csi-driver": _driver("s3", _CRITICAL, replicas=1),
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
