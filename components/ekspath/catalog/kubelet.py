"""kubelet's flags and configuration, from 1.31 to 1.36.

Sources: the kubelet programs 1.31 to 1.34; k8s.io/kubelet's `config/v1beta1/types.go`; kubelet's validation and
changelog; and nodeadm (2026-07) for what AL2023 sets.
"""

from typing import Any

from ekspath.catalog.shapes import (
    ANY,
    BOOLEAN,
    INTEGER,
    MAP,
    TEXT,
    Items,
    Scalar,
    Section,
    Shape,
    Table,
    integer,
    one_of,
    section,
    text,
)

KNOWN_MINORS = range(31, 37)

_NUMBER = r"(\d+\.?\d*|\.\d+)"
_QUANTITY = rf"\+?{_NUMBER}([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?"
DURATION = text("a duration with its unit, such as 90s or 12h", rf"[-+]?(0|({_NUMBER}(ns|us|µs|ms|s|m|h))+)")
QUANTITY = text("a quantity, such as 500m or 1Gi", _QUANTITY)
_PERCENTAGE = r"(100|\d?\d)(\.\d*)?%"
_THRESHOLD = text("a quantity above 0 or a percentage, such as 500Mi or 10%", rf"(?=.*[1-9]){_QUANTITY}|{_PERCENTAGE}")
_RECLAIM = text("a quantity or a percentage, such as 500Mi or 10%", rf"{_QUANTITY}|{_PERCENTAGE}")
RESERVED_RESOURCES = ("cpu", "memory", "ephemeral-storage", "pid")
SIGNALS = (
    *("memory.available", "nodefs.available", "nodefs.inodesFree"),
    *("imagefs.available", "imagefs.inodesFree", "pid.available"),
)
_ALL_SIGNALS = (*SIGNALS, "allocatableMemory.available", "containerfs.available", "containerfs.inodesFree")
_ENFORCED = "none pods kube-reserved kube-reserved-compressible system-reserved system-reserved-compressible"
TOPOLOGY_POLICY = one_of("none best-effort restricted single-numa-node")

_CONFIG = section(
    (
        BOOLEAN,
        """cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
        enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery
        failCgroupV1 failSwapOn kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains
        mergeDefaultEvictionSettings protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault
        serializeImagePulls serverTLSBootstrap singleProcessOOMKill""",
    ),
    (
        TEXT,
        """address cgroupDriver cgroupRoot clusterDomain containerRuntimeEndpoint contentType healthzBindAddress
        imagePullCredentialsVerificationPolicy imageServiceEndpoint kubeReservedCgroup kubeletCgroups
        memoryReservationPolicy podCIDR podLogsDir providerID reservedSystemCPUs resolvConf showHiddenMetricsForVersion
        staticPodPath staticPodURL systemCgroups systemReservedCgroup tlsCertFile tlsPrivateKeyFile volumePluginDir""",
    ),
    (
        DURATION,
        """containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod evictionPressureTransitionPeriod
        fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge nodeStatusReportFrequency
        nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod shutdownGracePeriodCriticalPods
        streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod""",
    ),
    (INTEGER, "evictionMaxPodGracePeriod podPidsLimit"),
    (
        integer(0),
        """eventBurst eventRecordQPS kubeAPIBurst kubeAPIQPS maxOpenFiles maxPods nodeLeaseDurationSeconds podsPerCore
        registryBurst registryPullQPS""",
    ),
    (integer(1), "containerLogMaxWorkers maxParallelImagePulls"),
    (integer(0, 31), "iptablesDropBit iptablesMasqueradeBit"),
    (integer(0, 100), "imageGCHighThresholdPercent imageGCLowThresholdPercent"),
    (integer(0, 65_535), "healthzPort port readOnlyPort"),
    (Items(TEXT), "allowedUnsafeSysctls clusterDNS preloadedImagesVerificationAllowlist tlsCipherSuites"),
    (Items(MAP), "registerWithTaints reservedMemory shutdownGracePeriodByPodPriority"),
    (Table(TEXT), "cpuManagerPolicyOptions qosReserved topologyManagerPolicyOptions"),
    (Table(_THRESHOLD, _ALL_SIGNALS), "evictionHard evictionSoft"),
    (Table(QUANTITY, RESERVED_RESOURCES), "kubeReserved systemReserved"),
    (MAP, "staticPodURLHeader tracing"),
    apiVersion=one_of("kubelet.config.k8s.io/v1beta1"),
    kind=one_of("KubeletConfiguration"),
    authentication=section(
        anonymous=section(enabled=BOOLEAN),
        webhook=section(enabled=BOOLEAN, cacheTTL=DURATION),
        x509=section(clientCAFile=TEXT),
    ),
    authorization=section(mode=TEXT, webhook=section((DURATION, "cacheAuthorizedTTL cacheUnauthorizedTTL"))),
    configMapAndSecretChangeDetectionStrategy=one_of("Get Cache Watch"),
    containerLogMaxFiles=integer(2),
    containerLogMaxSize=QUANTITY,
    cpuManagerPolicy=one_of("none static"),
    crashLoopBackOff=section(maxContainerRestartPeriod=DURATION),
    enforceNodeAllocatable=Items(one_of(_ENFORCED)),
    evictionMinimumReclaim=Table(_RECLAIM, _ALL_SIGNALS),
    evictionSoftGracePeriod=Table(DURATION, _ALL_SIGNALS),
    featureGates=Table(BOOLEAN),
    hairpinMode=one_of("hairpin-veth none promiscuous-bridge"),
    logging=section((ANY, "flushFrequency options vmodule"), format=one_of("text json"), verbosity=integer(0)),
    memoryManagerPolicy=one_of("None Static"),
    memorySwap=section(swapBehavior=one_of("NoSwap LimitedSwap")),
    memoryThrottlingFactor=Scalar(
        "a number above 0, up to 1", lambda value: type(value) in (int, float) and 0 < value <= 1
    ),
    nodeStatusMaxImages=integer(-1),
    oomScoreAdj=integer(-1000, 1000),
    tlsCurvePreferences=Items(INTEGER),
    tlsMinVersion=one_of("VersionTLS10 VersionTLS11 VersionTLS12 VersionTLS13"),
    topologyManagerPolicy=TOPOLOGY_POLICY,
    topologyManagerScope=one_of("container pod"),
    userNamespaces=section(idsPerPod=INTEGER),
)

_FIELDS_ADDED = {
    32: "crashLoopBackOff singleProcessOOMKill",
    33: """imagePullCredentialsVerificationPolicy mergeDefaultEvictionSettings preloadedImagesVerificationAllowlist
    userNamespaces""",
    36: "memoryReservationPolicy tlsCurvePreferences",
}

# Fields that need a feature gate, and the first minor in which that gate is on by default.
GATED_FIELDS = {
    "cpuCFSQuotaPeriod": ("CustomCPUCFSQuotaPeriod", 36),
    "crashLoopBackOff": ("KubeletCrashLoopBackOffMax", 35),
    "enableSystemLogQuery": ("NodeLogQuery", 36),
    "imagePullCredentialsVerificationPolicy": ("KubeletEnsureSecretPulledImages", 35),
}


def config_shape(minor: int) -> Section:
    later = {name for since, names in _FIELDS_ADDED.items() if since > minor for name in names.split()}
    return Section({name: shape for name, shape in _CONFIG.fields.items() if name not in later})


def default_config(family: str, minor: int) -> dict[str, Any]:
    """The values that a node starts from, for the fields that kubelet holds against others."""
    config = {"imageGCHighThresholdPercent": 85, "imageGCLowThresholdPercent": 80, "imageMinimumGCAge": "2m"}
    if family == "al2023":
        config |= {"kubeReservedCgroup": "/runtime", "systemReservedCgroup": "/system"}
        if minor >= 34:
            config |= {"shutdownGracePeriod": "150s", "shutdownGracePeriodCriticalPods": "30s"}
    return config


# Flags that set a field. Most are the field's name with dashes; the others are written `flag:field`.
_FIELD_FLAGS = """
    address allowed-unsafe-sysctls cgroup-driver cgroup-root cgroups-per-qos cluster-dns cluster-domain
    container-log-max-files container-log-max-size container-runtime-endpoint
    contention-profiling:enableContentionProfiling cpu-cfs-quota cpu-cfs-quota-period cpu-manager-policy
    cpu-manager-policy-options cpu-manager-reconcile-period enable-controller-attach-detach enable-debugging-handlers
    enable-server enforce-node-allocatable event-burst event-qps:eventRecordQPS eviction-hard
    eviction-max-pod-grace-period eviction-minimum-reclaim eviction-pressure-transition-period eviction-soft
    eviction-soft-grace-period fail-cgroupv1 fail-swap-on feature-gates file-check-frequency hairpin-mode
    healthz-bind-address healthz-port http-check-frequency image-gc-high-threshold:imageGCHighThresholdPercent
    image-gc-low-threshold:imageGCLowThresholdPercent image-service-endpoint kernel-memcg-notification kube-api-burst
    kube-api-content-type:contentType kube-api-qps kube-reserved kube-reserved-cgroup kubelet-cgroups
    local-storage-capacity-isolation make-iptables-util-chains max-open-files max-pods memory-manager-policy
    minimum-image-ttl-duration:imageMinimumGCAge node-status-max-images node-status-update-frequency oom-score-adj
    pod-cidr pod-manifest-path:staticPodPath pod-max-pids:podPidsLimit pods-per-core port protect-kernel-defaults
    provider-id qos-reserved read-only-port register-node registry-burst registry-qps:registryPullQPS
    reserved-cpus:reservedSystemCPUs resolv-conf rotate-certificates rotate-server-certificates:serverTLSBootstrap
    runonce runtime-request-timeout seccomp-default serialize-image-pulls streaming-connection-idle-timeout
    sync-frequency system-cgroups system-reserved system-reserved-cgroup tls-cert-file tls-cipher-suites
    tls-min-version tls-private-key-file topology-manager-policy topology-manager-policy-options topology-manager-scope
    volume-plugin-dir volume-stats-agg-period
"""
_BY_LOWER_CASE = {name.lower(): name for name in _CONFIG.fields}
FLAG_FIELDS = {
    flag: field or _BY_LOWER_CASE[flag.replace("-", "")]
    for flag, _, field in (each.partition(":") for each in _FIELD_FLAGS.split())
}

FLAGS: dict[str, Shape] = {flag: _CONFIG.fields[field] for flag, field in FLAG_FIELDS.items()} | dict(
    section(
        (
            BOOLEAN,
            """anonymous-auth authentication-token-webhook enable-load-reader exit-on-lock-contention
            experimental-allocatable-ignore-eviction log-cadvisor-usage log-json-split-stream log-text-split-stream
            register-schedulable storage-driver-secure windows-service""",
        ),
        (
            DURATION,
            """authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
            authorization-webhook-cache-unauthorized-ttl global-housekeeping-interval housekeeping-interval
            log-flush-frequency minimum-container-ttl-duration storage-driver-buffer-duration""",
        ),
        (INTEGER, "application-metrics-count-limit maximum-dead-containers maximum-dead-containers-per-container v"),
        (
            TEXT,
            """authorization-mode boot-id-file bootstrap-kubeconfig cert-dir client-ca-file cloud-config cloud-provider
            config config-dir container-hints containerd containerd-namespace event-storage-age-limit
            event-storage-event-limit experimental-mounter-path hostname-override image-credential-provider-bin-dir
            image-credential-provider-config kubeconfig lock-file log-json-info-buffer-size log-text-info-buffer-size
            logging-format machine-id-file manifest-url manifest-url-header node-ip node-labels
            pod-infra-container-image register-with-taints reserved-memory root-dir runtime-cgroups storage-driver-db
            storage-driver-host storage-driver-password storage-driver-table storage-driver-user vmodule
            windows-priorityclass""",
        ),
    ).fields
)

# These flags write a pair as `memory.available<1Gi`. All others use `=`.
THRESHOLD_FLAGS = ("eviction-hard", "eviction-soft")

# By the first minor whose kubelet stops on them. The oldest are those that old bootstrap scripts carry.
REMOVED_FLAGS = {
    "allow-privileged": 15,
    "cni-bin-dir": 24,
    "cni-conf-dir": 24,
    "network-plugin": 24,
    "container-runtime": 27,
    "keep-terminated-pod-volumes": 31,
    "cloud-config": 34,
    "register-schedulable": 34,
    "pod-infra-container-image": 35,
}
