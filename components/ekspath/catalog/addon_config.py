"""The keys that the common add-ons take in `config`, in any version that EKS offers for 1.31 to 1.36, as of 2026-08.

Source: EKS's DescribeAddonConfiguration, as recorded in github.com/plumdog/eks-addon-configuration.
"""

from ekspath.catalog.shapes import ANY, BOOLEAN, INTEGER, LIST, MAP, TEXT, Table, one_of, section

CONFIG = {
    "adot": section(
        (INTEGER, "minReadySeconds replicaCount"),
        (LIST, "extraObjects tolerations"),
        (MAP, "admissionWebhooks affinity collector kubeRBACProxy manager nodeSelector"),
    ),
    "amazon-cloudwatch-observability": section(
        (LIST, "agents tolerations"),
        (
            MAP,
            """admissionWebhooks agent applicationSignals containerInsights containerLogs dcgmExporter kubeStateMetrics
            manager neuronMonitor nodeExporter otelContainerInsights""",
        ),
    ),
    "aws-ebs-csi-driver": section(
        (BOOLEAN, "a1CompatibilityDaemonSet debugLogs fips"),
        (INTEGER, "nodeAllocatableUpdatePeriodSeconds"),
        (MAP, "additionalDaemonSets customLabels proxy sidecars"),
        controller=section(
            (BOOLEAN, "batching enableMetrics enableNodeLocalVolumes enablePrometheusAnnotations sdkDebugLog"),
            (INTEGER, "logLevel replicaCount revisionHistoryLimit"),
            (LIST, "additionalArgs env envFrom tolerations topologySpreadConstraints volumeMounts volumes"),
            (
                MAP,
                """affinity deploymentAnnotations dnsConfig extraVolumeTags nodeSelector otelTracing podAnnotations
                podDisruptionBudget podLabels resources serviceAccount serviceMonitor volumeModificationFeature""",
            ),
            (TEXT, "defaultFsType loggingFormat priorityClassName"),
        ),
        defaultStorageClass=section((BOOLEAN, "enabled")),
        node=section(
            (
                BOOLEAN,
                """enableLinux enableMetrics enablePrometheusAnnotations enableWindows hostNetwork legacyXFS selinux
                tolerateAllTaints""",
            ),
            (
                INTEGER,
                """logLevel reservedVolumeAttachments revisionHistoryLimit terminationGracePeriodSeconds
                volumeAttachLimit""",
            ),
            (LIST, "additionalArgs env envFrom tolerations"),
            (
                MAP,
                """affinity daemonSetAnnotations dnsConfig nodeSelector otelTracing podAnnotations podLabels resources
                serviceAccount serviceMonitor""",
            ),
            (TEXT, "kubeletPath loggingFormat metadataSources priorityClassName"),
        ),
    ),
    "aws-efs-csi-driver": section(
        (BOOLEAN, "debugLogs deleteAccessPointRootDir useFIPS"),
        (INTEGER, "replicaCount"),
        (MAP, "sidecars"),
        controller=section(
            (ANY, "timeout"),
            (BOOLEAN, "adaptiveRetryMode deleteAccessPointRootDir enableMetrics enablePrometheusAnnotations"),
            (INTEGER, "logLevel replicaCount workerThreads"),
            (LIST, "env tolerations topologySpreadConstraints volumeMounts volumes"),
            (
                MAP,
                """affinity containerSecurityContext livenessProbe nodeSelector podAnnotations podDisruptionBudget
                podLabels readinessProbe resources rollingUpdate serviceAccount serviceMonitor startupProbe
                updateStrategy""",
            ),
            (TEXT, "priorityClassName"),
        ),
        node=section(
            (
                BOOLEAN,
                """debugLogs efsCloudWatchLogEnabled forceUnmountAfterTimeout maxInflightMountCallsOptIn
                s3filesCloudWatchLogEnabled s3filesCloudWatchMetricsEnabled volMetricsOptIn volumeAttachLimitOptIn""",
            ),
            (INTEGER, "logLevel maxInflightMountCalls volumeAttachLimit"),
            (LIST, "env tolerations volumeMounts volumes"),
            (
                MAP,
                """livenessProbe nodeSelector podAnnotations podLabels readinessProbe resources rollingUpdate
                serviceAccount startupProbe updateStrategy""",
            ),
            (TEXT, "efsUtilsConfOverrides kubeletPath priorityClassName s3filesUtilsConfOverrides unmountTimeout"),
        ),
    ),
    "aws-fsx-csi-driver": section((MAP, "controller csidriver node")),
    "aws-guardduty-agent": section((MAP, "resources startupProbe"), (TEXT, "dnsPolicy priorityClassName")),
    "aws-mountpoint-s3-csi-driver": section((MAP, "controller mountpointPod node")),
    "aws-network-flow-monitoring-agent": section(
        (INTEGER, "rmemMax"),
        (LIST, "tolerations"),
        (MAP, "additionalLabels affinity caCerts env podAnnotations podLabels resources"),
        (TEXT, "priorityClassName"),
    ),
    "aws-privateca-connector-for-kubernetes": section(
        (INTEGER, "replicaCount"),
        (LIST, "extraContainers tolerations topologySpreadConstraints"),
        (MAP, "affinity approverRole nodeSelector podAnnotations podDisruptionBudget podLabels resources"),
        (TEXT, "priorityClassName"),
    ),
    "aws-secrets-store-csi-driver-provider": section(
        (BOOLEAN, "driverWritesSecrets useFipsEndpoint"),
        (INTEGER, "port"),
        (LIST, "tolerations"),
        (MAP, "affinity dnsConfig nodeSelector podAnnotations podLabels resources secrets-store-csi-driver"),
        (TEXT, "awsRegion priorityClassName"),
    ),
    "cert-manager": section(
        (BOOLEAN, "disableAutoApproval dns01RecursiveNameserversOnly enableCertificateOwnerRef"),
        (INTEGER, "maxConcurrentChallenges replicaCount"),
        (
            LIST,
            """approveSignerNames extraArgs extraEnv hostAliases tolerations topologySpreadConstraints volumeMounts
            volumes""",
        ),
        (
            MAP,
            """affinity cainjector config global nodeSelector podAnnotations podDisruptionBudget podLabels prometheus
            resources webhook""",
        ),
        (TEXT, "dns01RecursiveNameservers"),
    ),
    "coredns": section(
        (INTEGER, "replicaCount"),
        (LIST, "tolerations topologySpreadConstraints"),
        (MAP, "affinity podAnnotations podDisruptionBudget podLabels resources"),
        (TEXT, "annotationTopologyMode computeType corefile trafficDistribution"),
        autoScaling=section((BOOLEAN, "enabled"), (INTEGER, "maxReplicas minReplicas")),
        nodeSelector=Table(TEXT),
    ),
    "eks-node-monitoring-agent": section((LIST, "extraObjects"), (MAP, "dcgmAgent global monitoringAgent nodeAgent")),
    "eks-pod-identity-agent": section(
        (LIST, "imagePullSecrets tolerations"),
        (MAP, "affinity agent daemonsets image init nodeSelector podAnnotations podLabels resources updateStrategy"),
        (TEXT, "fullnameOverride nameOverride priorityClassName"),
    ),
    "external-dns": section(
        (BOOLEAN, "namespaced triggerLoopOnEvent"),
        (
            LIST,
            """domainFilters env excludeDomains extraArgs extraVolumeMounts extraVolumes managedRecordTypes sources
            tolerations topologySpreadConstraints""",
        ),
        (MAP, "affinity nodeSelector podAnnotations podLabels resources service serviceMonitor"),
        (
            TEXT,
            """interval labelFilter logFormat logLevel policy priorityClassName registry txtOwnerId txtPrefix
            txtSuffix""",
        ),
    ),
    "fluent-bit": section(
        (BOOLEAN, "hostNetwork"),
        (INTEGER, "metricsPort replicaCount"),
        (LIST, "env extraPorts extraVolumeMounts extraVolumes tolerations topologySpreadConstraints"),
        (
            MAP,
            """affinity annotations autoscaling config ingress labels luaScripts networkPolicy nodeSelector
            podAnnotations podDisruptionBudget podLabels prometheusRule rbac resources service serviceMonitor""",
        ),
        (TEXT, "dnsPolicy kind logLevel priorityClassName"),
    ),
    "kube-proxy": section(
        (MAP, "conntrack ipvs podAnnotations podLabels resources"), mode=one_of("iptables ipvs nftables")
    ),
    "kube-state-metrics": section(
        (INTEGER, "replicas"),
        (
            LIST,
            """collectors extraArgs extraVolumeMounts extraVolumes metricAllowlist metricAnnotationsAllowList
            metricDenylist metricLabelsAllowlist namespaces namespacesDenylist tolerations topologySpreadConstraints""",
        ),
        (
            MAP,
            """affinity kubeRBACProxy networkPolicy nodeSelector podAnnotations podDisruptionBudget podLabels prometheus
            resources selectorOverride""",
        ),
        (TEXT, "priorityClassName"),
    ),
    "metrics-server": section(
        (INTEGER, "containerPort replicas"),
        (LIST, "tolerations topologySpreadConstraints"),
        (MAP, "addonResizer affinity hostNetwork nodeSelector podAnnotations podDisruptionBudget podLabels resources"),
        (TEXT, "priorityClassName"),
    ),
    "prometheus-node-exporter": section(
        (LIST, "extraArgs extraVolumeMounts extraVolumes tolerations"),
        (MAP, "affinity kubeRBACProxy networkPolicy nodeSelector podAnnotations podLabels prometheus resources"),
        (TEXT, "priorityClassName"),
    ),
    "snapshot-controller": section(
        (INTEGER, "logLevel"),
        (LIST, "additionalArgs tolerations topologySpreadConstraints"),
        (MAP, "affinity nodeSelector podAnnotations podDisruptionBudget podLabels resources"),
        (TEXT, "priorityClassName"),
    ),
    "vpc-cni": section(
        (
            INTEGER,
            """branchENICooldown livenessProbeTimeoutSeconds minimumWindowsIPTarget readinessProbeTimeoutSeconds
            warmWindowsIPTarget warmWindowsPrefixTarget""",
        ),
        (LIST, "extraEnv extraVolumeMounts extraVolumes tolerations"),
        (MAP, "affinity eniConfig podAnnotations podLabels resources"),
        (TEXT, "enableNetworkPolicy enableWindowsIpam enableWindowsPrefixDelegation"),
        env=section(
            (
                TEXT,
                """ADDITIONAL_ENI_TAGS ANNOTATE_POD_IP AWS_EC2_ENDPOINT AWS_EXTERNAL_SERVICE_CIDRS
                AWS_MANAGE_ENIS_NON_SCHEDULABLE AWS_VPC_CNI_NODE_PORT_SUPPORT AWS_VPC_ENI_MTU
                AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG AWS_VPC_K8S_CNI_EXCLUDE_SNAT_CIDRS AWS_VPC_K8S_CNI_EXTERNALSNAT
                AWS_VPC_K8S_CNI_LOGLEVEL AWS_VPC_K8S_CNI_LOG_FILE AWS_VPC_K8S_CNI_RANDOMIZESNAT
                AWS_VPC_K8S_CNI_VETHPREFIX AWS_VPC_K8S_PLUGIN_LOG_FILE AWS_VPC_K8S_PLUGIN_LOG_LEVEL CLUSTER_ENDPOINT
                DISABLE_INTROSPECTION DISABLE_LEAKED_ENI_CLEANUP DISABLE_METRICS
                DISABLE_NETWORK_RESOURCE_PROVISIONING DISABLE_POD_V6 ENABLE_BANDWIDTH_PLUGIN ENABLE_IMDS_ONLY_MODE
                ENABLE_MULTI_NIC ENABLE_POD_ENI ENABLE_PREFIX_DELEGATION ENABLE_SUBNET_DISCOVERY ENABLE_V4_EGRESS
                ENABLE_V6_EGRESS ENI_CONFIG_ANNOTATION_DEF ENI_CONFIG_LABEL_DEF INTROSPECTION_BIND_ADDRESS
                IP_COOLDOWN_PERIOD MAX_ENI MINIMUM_IP_TARGET NETWORK_POLICY_ENFORCING_MODE POD_MTU
                POD_SECURITY_GROUP_ENFORCING_MODE WARM_ENI_TARGET WARM_IP_TARGET WARM_PREFIX_TARGET""",
            )
        ),
        init=section((MAP, "image resources"), env=section((TEXT, "DISABLE_TCP_EARLY_DEMUX ENABLE_V6_EGRESS"))),
        nodeAgent=section(
            (BOOLEAN, "enabled"),
            (INTEGER, "conntrackCacheCleanupPeriod conntrackCacheTableSize"),
            (MAP, "image resources"),
            (
                TEXT,
                """enableCloudWatchLogs enablePolicyEventLogs healthProbeBindAddr logLevel metricsBindAddr
                networkPolicyAgentLogFileLocation""",
            ),
        ),
    ),
}
