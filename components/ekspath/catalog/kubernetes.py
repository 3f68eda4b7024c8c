"""Kubernetes' rules for names and labels, as of 1.37. Sources: apimachinery's validation and kubelet's options."""

import re

_DNS_PART = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"

DNS_LABEL = re.compile(rf"(?=.{{1,63}}$){_DNS_PART}")
DNS_SUBDOMAIN = re.compile(rf"(?=.{{1,253}}$){_DNS_PART}(\.{_DNS_PART})*")
LABEL_KEY = re.compile(rf"((?=[^/]{{1,253}}/){_DNS_PART}(\.{_DNS_PART})*/)?{_NAME}")
LABEL_VALUE = re.compile(f"({_NAME})?")

_RESERVED_DOMAINS = ("kubernetes.io", "k8s.io")
_KUBELET_DOMAINS = ("kubelet.kubernetes.io", "node.kubernetes.io")
_KUBELET_LABELS = frozenset(
    {
        "beta.kubernetes.io/arch",
        "beta.kubernetes.io/instance-type",
        "beta.kubernetes.io/os",
        "failure-domain.beta.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone",
        "kubernetes.io/arch",
        "kubernetes.io/hostname",
        "kubernetes.io/os",
        "topology.kubernetes.io/region",
        "topology.kubernetes.io/zone",
    }
)

# EKS refuses a managed group's label whose key contains one of these.
MANAGED_RESERVED = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/")


def kubelet_may_set(key: str) -> bool:
    """Whether kubelet starts with this key in `--node-labels`."""
    domain = key.partition("/")[0] if "/" in key else ""

    def under(domains: tuple[str, ...]) -> bool:
        return any(domain == each or domain.endswith(f".{each}") for each in domains)

    return not under(_RESERVED_DOMAINS) or under(_KUBELET_DOMAINS) or key in _KUBELET_LABELS
