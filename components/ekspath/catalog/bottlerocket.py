"""Bottlerocket's settings, as of 2026-09. A node does not boot with a key that it lacks or a value of another type.

Sources: the settings models in bottlerocket-os/bottlerocket-settings-sdk, and their changelog.
"""

from ekspath.catalog.kubelet import DURATION, RESERVED_RESOURCES, SIGNALS, TOPOLOGY_POLICY
from ekspath.catalog.shapes import (
    ANY,
    BOOLEAN,
    INTEGER,
    MAP,
    TEXT,
    Items,
    Scalar,
    Table,
    integer,
    one_of,
    section,
    text,
)

_QUANTITY_FORM = r"[-+]?[\d.]+(e\d*|[KMGTPE]i?|[numk])?"
_QUANTITY = text("a quantity, such as 500m or 1Gi", _QUANTITY_FORM)
_THRESHOLD = text("a quantity or a percentage below 100, such as 500Mi or 10%", rf"{_QUANTITY_FORM}|\d?\d(\.\d*)?%")
_PERCENT = Scalar("a whole number from 0 to 100", lambda value: str(value).isdecimal() and int(value) <= 100)
_BASE64 = text("it in base64", r"[A-Za-z0-9+/\s]*={0,2}\s*")
_COMMAND = Scalar("a list of the command's words", lambda value: isinstance(value, list))
_MODE = one_of("always off once")

_KUBERNETES = section(
    (
        BOOLEAN,
        """cpu-cfs-quota-enforced device-ownership-from-security-context seccomp-default server-tls-bootstrap
        single-process-oom-kill standalone-mode static-pods-enabled""",
    ),
    (
        INTEGER,
        """container-log-max-files container-log-max-workers event-burst event-qps eviction-max-pod-grace-period
        kube-api-burst kube-api-qps log-level max-parallel-image-pulls pod-pids-limit registry-burst registry-qps""",
    ),
    (
        TEXT,
        """api-server authentication-mode bootstrap-token cloud-provider cluster-certificate cluster-domain cluster-name
        container-runtime-endpoint hostname-override hostname-override-source memory-manager-policy
        memory-reservation-policy memory-swap-behavior node-ip pod-infra-container-image provider-id reserved-cpus
        server-certificate server-key""",
    ),
    (
        DURATION,
        """container-log-monitor-interval cpu-manager-reconcile-period image-maximum-gc-age image-minimum-gc-age
        shutdown-grace-period shutdown-grace-period-for-critical-pods""",
    ),
    (ANY, "cluster-dns-ip ids-per-pod memory-throttling-factor"),
    (MAP, "credential-providers memory-manager-reserved-memory static-pods topology-manager-policy-options"),
    (Items(TEXT), "allowed-unsafe-sysctls cpu-manager-policy-options"),
    (Table(_THRESHOLD, SIGNALS), "eviction-hard eviction-soft"),
    (Table(DURATION, SIGNALS), "eviction-soft-grace-period"),
    (Table(_QUANTITY, RESERVED_RESOURCES), "kube-reserved system-reserved"),
    (Table(TEXT), "node-labels"),
    (Table(Scalar("text, or a list of it", lambda value: isinstance(value, str | list))), "node-taints"),
    (_PERCENT, "image-gc-high-threshold-percent image-gc-low-threshold-percent"),
    (_QUANTITY, "container-log-max-size"),
    (integer(0), "max-pods"),
    (one_of("none static None Static"), "cpu-manager-policy"),
    (one_of("container pod"), "topology-manager-scope"),
    (TOPOLOGY_POLICY, "topology-manager-policy"),
)

SETTINGS = section(
    (
        MAP,
        """autoscaling aws cloudformation container-registry container-runtime container-runtime-plugins dns
        image-verifier-plugins kubelet-device-plugins kubelet-dra-drivers measurement metrics ntp
        nvidia-container-runtime oci-defaults oci-hooks pki updates""",
    ),
    (Table(section(mode=_MODE, essential=BOOLEAN, commands=Items(_COMMAND))), "bootstrap-commands"),
    (
        Table(section((_BASE64, "user-data"), mode=_MODE, essential=BOOLEAN, source=TEXT, command=_COMMAND)),
        "bootstrap-containers",
    ),
    (
        Table(section((_BASE64, "user-data"), (BOOLEAN, "enabled superpowered"), source=TEXT, command=_COMMAND)),
        "host-containers",
    ),
    boot=section(
        (BOOLEAN, "reboot-to-reconcile"), (Table(Items(TEXT)), "init init-parameters kernel kernel-parameters")
    ),
    kernel=section(
        (MAP, "drivers hugepages"),
        lockdown=one_of("none integrity confidentiality"),
        modules=Table(section((BOOLEAN, "allowed autoload"))),
        sysctl=Table(TEXT),
    ),
    kubernetes=_KUBERNETES,
    motd=TEXT,
    network=section((TEXT, "hostname https-proxy"), (Items(TEXT), "no-proxy"), hosts=ANY),
)

# The settings under `kubernetes` that kubelet holds against others, and the fields that they become.
KUBELET_FIELDS = {
    "eviction-soft": "evictionSoft",
    "eviction-soft-grace-period": "evictionSoftGracePeriod",
    "image-gc-high-threshold-percent": "imageGCHighThresholdPercent",
    "image-gc-low-threshold-percent": "imageGCLowThresholdPercent",
    "image-maximum-gc-age": "imageMaximumGCAge",
    "image-minimum-gc-age": "imageMinimumGCAge",
    "max-pods": "maxPods",
    "shutdown-grace-period": "shutdownGracePeriod",
    "shutdown-grace-period-for-critical-pods": "shutdownGracePeriodCriticalPods",
}

# Releases before this one, which are those of 2024, want the cluster's name to be a label value: 63 characters at most.
TAKES_ANY_CLUSTER_NAME = (1, 30)
