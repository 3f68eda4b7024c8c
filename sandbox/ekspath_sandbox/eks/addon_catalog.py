"""The add-ons on offer. Names, namespaces and service accounts follow AWS; version numbers are invented."""

import json
from dataclasses import dataclass, field

from ekspath_sandbox.cloud import images
from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks import versions
from ekspath_sandbox.eks.calls import Call, operation
from ekspath_sandbox.eks.errors import valid
from ekspath_sandbox.state.model import minor

_ANYTHING: Json = {"type": "object"}
_SWITCH = {"type": "string", "enum": ["true", "false"]}


def _only(*free: str, **typed: Json) -> Json:
    return {"type": "object", "additionalProperties": False, "properties": {key: {} for key in free} | typed}


_PODS = ("affinity", "podAnnotations", "podLabels", "resources", "tolerations", "nodeSelector", "updateStrategy")


@dataclass(frozen=True)
class Offer:
    kind: str
    series: tuple[int, int]
    """The major and minor of the release that goes with Kubernetes 1.32."""
    labels: dict[str, str] | None = None
    """Those of its Deployment's pods. An add-on with none is only a DaemonSet, which is healthy with no node."""
    service_account: str | None = None
    """Named only if it calls AWS."""
    namespace: str = "kube-system"
    owner: str = "aws"
    schema: Json = field(default_factory=lambda: _ANYTHING)


OFFERS = {
    "vpc-cni": Offer(
        "networking",
        (1, 19),
        service_account="aws-node",
        schema=_only(
            *_PODS,
            *("cniConfig", "eniConfig", "init", "nodeAgent", "livenessProbe", "readinessProbe"),
            *("branchENICooldown", "minimumWindowsIPTarget", "warmWindowsIPTarget", "warmWindowsPrefixTarget"),
            env={"type": "object", "additionalProperties": {"type": "string"}},
            enableNetworkPolicy=_SWITCH,
            enableWindowsIpam=_SWITCH,
            enableWindowsPrefixDelegation=_SWITCH,
        ),
    ),
    "kube-proxy": Offer("networking", (1, 32), schema=_only(*_PODS, "conntrack", "ipvs", "mode", "nftables")),
    "coredns": Offer(
        "networking",
        (1, 11),
        {"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"},
        schema=_only(
            *_PODS,
            *("annotationTopologyMode", "autoScaling", "computeType", "corefile", "podDisruptionBudget"),
            "topologySpreadConstraints",
            replicaCount={"type": "integer"},
        ),
    ),
    "eks-pod-identity-agent": Offer("security", (1, 3)),
    "eks-node-monitoring-agent": Offer("observability", (1, 2)),
    "aws-guardduty-agent": Offer("security", (1, 9), namespace="amazon-guardduty"),
    "aws-ebs-csi-driver": Offer("storage", (1, 50), {"app": "ebs-csi-controller"}, "ebs-csi-controller-sa"),
    "aws-efs-csi-driver": Offer("storage", (2, 1), {"app": "efs-csi-controller"}, "efs-csi-controller-sa"),
    "aws-fsx-csi-driver": Offer("storage", (1, 4), {"app": "fsx-csi-controller"}, "fsx-csi-controller-sa"),
    "aws-mountpoint-s3-csi-driver": Offer("storage", (2, 1), {"app": "s3-csi-controller"}, "s3-csi-driver-sa"),
    "snapshot-controller": Offer("storage", (8, 1), {"app": "snapshot-controller"}),
    "amazon-cloudwatch-observability": Offer("observability", (4, 1), {}, "cloudwatch-agent", "amazon-cloudwatch"),
    "adot": Offer("observability", (0, 130), {}, namespace="opentelemetry-operator-system"),
    "external-dns": Offer("networking", (0, 17), {}, "external-dns", "external-dns", "community"),
    "metrics-server": Offer("observability", (0, 7), {}, owner="community"),
    "kube-state-metrics": Offer("observability", (2, 15), {}, namespace="kube-state-metrics", owner="community"),
    "cert-manager": Offer("security", (1, 17), {}, namespace="cert-manager", owner="community"),
}


def releases(name: str) -> dict[str, dict[str, bool]]:
    """Newest first: each version, the Kubernetes versions that it runs on, and whether it is their default.

    Each Kubernetes version has its own series, which also runs on the next two. Its default is the last patch but one.
    """
    major, first = OFFERS[name].series
    default = images.generation() + 1
    return {
        f"v{major}.{first + minor(own) - 32}.{patch}-eksbuild.1": {
            version: version == own and patch == default
            for version in versions.SUPPORTED
            if 0 <= minor(version) - minor(own) <= 2
        }
        for own in versions.SUPPORTED
        for patch in range(default + 1, -1, -1)
    }


def default_version(name: str, kubernetes: str) -> str:
    return next(version for version, clusters in releases(name).items() if clusters.get(kubernetes))


@operation
def describe_addon_versions(call: Call) -> Json:
    addons = [
        {
            "addonName": name,
            "type": offer.kind,
            "publisher": "eks",
            "owner": offer.owner,
            "defaultNamespace": offer.namespace,
            "addonVersions": _versions(name, call.get("kubernetesVersion")),
        }
        for name, offer in OFFERS.items()
        if name == call.get("addonName", name)
        and offer.kind in call.get("types", [offer.kind])
        and offer.owner in call.get("owners", [offer.owner])
    ]
    return {"addons": [addon for addon in addons if addon["addonVersions"]]}


@operation
def describe_addon_configuration(call: Call) -> Json:
    offer = valid(OFFERS.get(call["addonName"]), "Addon specified is not supported.")
    valid(releases(call["addonName"]).get(call["addonVersion"]), "Addon version specified is not supported.")
    return call.pick("addonName", "addonVersion") | {
        "configurationSchema": json.dumps(offer.schema),
        "podIdentityConfiguration": [{"serviceAccount": offer.service_account}] if offer.service_account else [],
    }


def _versions(name: str, kubernetes: str | None) -> list[Json]:
    return [
        {
            "addonVersion": version,
            "architecture": ["amd64", "arm64"],
            "requiresConfiguration": False,
            "requiresIamPermissions": bool(OFFERS[name].service_account),
            "compatibilities": [
                {"clusterVersion": cluster, "platformVersions": ["*"], "defaultVersion": is_default}
                for cluster, is_default in clusters.items()
                if kubernetes in (None, cluster)
            ],
        }
        for version, clusters in releases(name).items()
        if kubernetes in (None, *clusters)
    ]
