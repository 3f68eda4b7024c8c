"""The feature gates that kubelet knows, from 1.31 to 1.36. It stops on any other, and on a change to a locked one.

Sources: the kubelet programs 1.31.4, 1.32.3, 1.33.4 and 1.34.3; the `kube_features.go` files of 1.35.2 and 1.36.1.
"""

from functools import cache
from typing import NamedTuple

# By the first minor that has them. Those under 31 may be older.
_ADDED = {
    31: """
        APIListChunking APIResponseCompression APIServerIdentity APIServerTracing APIServingWithRoutine
        AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AllAlpha AllBeta AllowDNSOnlyNodeCSR
        AllowInsecureKubeletCertificateSigningRequests AllowServiceLBStatusOnNonLB AnonymousAuthConfigurableEndpoints
        AnyVolumeDataSource AppArmor AppArmorFields AuthorizeNodeWithSelectors AuthorizeWithSelectors CPUManager
        CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions CPUManagerPolicyOptions CRDValidationRatcheting
        CSIMigrationPortworx CSIVolumeHealth CloudControllerManagerWebhook CloudDualStackNodeIPs ClusterTrustBundle
        ClusterTrustBundleProjection ComponentSLIs ConcurrentWatchObjectDecode ConsistentListFromCache
        ContainerCheckpoint ContextualLogging CoordinatedLeaderElection CronJobsScheduledAnnotation
        CrossNamespaceVolumeDataSource CustomCPUCFSQuotaPeriod CustomResourceFieldSelectors DRAControlPlaneController
        DevicePluginCDIDevices DisableAllocatorDualWrite DisableCloudProviders DisableKubeletCloudCredentialProviders
        DisableNodeKubeProxyVersion DynamicResourceAllocation EfficientWatchResumption ElasticIndexedJob EventedPLEG
        ExecProbeTimeout GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority HPAContainerMetrics HPAScaleToZero
        HonorPVReclaimPolicy ImageMaximumGCAge ImageVolume InPlacePodVerticalScaling InTreePluginPortworxUnregister
        InformerResourceVersion JobBackoffLimitPerIndex JobManagedBy JobPodFailurePolicy JobPodReplacementPolicy
        JobSuccessPolicy KMSv1 KMSv2 KMSv2KDF KubeProxyDrainingTerminatingNodes KubeletCgroupDriverFromCRI
        KubeletInUserNamespace KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletSeparateDiskGC
        KubeletTracing LegacyServiceAccountTokenCleanUp LoadBalancerIPMode
        LocalStorageCapacityIsolationFSQuotaMonitoring LogarithmicScaleDown LoggingAlphaOptions LoggingBetaOptions
        MatchLabelKeysInPodAffinity MatchLabelKeysInPodTopologySpread MaxUnavailableStatefulSet MemoryManager MemoryQoS
        MinDomainsInPodTopologySpread MultiCIDRServiceAllocator MutatingAdmissionPolicy NFTablesProxyMode
        NewVolumeManagerReconstruction NodeInclusionPolicyInPodTopologySpread NodeLogQuery NodeOutOfServiceVolumeDetach
        NodeSwap OpenAPIEnums PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime
        PodAndContainerStatsFromCRI PodDeletionCost PodDisruptionConditions PodHostIPs PodIndexLabel
        PodLifecycleSleepAction PodReadyToStartContainersCondition PodSchedulingReadiness PortForwardWebsockets
        ProcMountType QOSReserved RecoverVolumeExpansionFailure RecursiveReadOnlyMounts
        RelaxedEnvironmentVariableValidation ReloadKubeletServerCertificateFile RemainingItemCount
        ResilientWatchCacheInitialization ResourceHealthStatus RetryGenerateName RotateKubeletServerCertificate
        RuntimeClassInImageCriApi SELinuxMount SELinuxMountReadWriteOncePod SchedulerQueueingHints SeparateCacheWatchRPC
        SeparateTaintEvictionController ServerSideApply ServerSideFieldValidation ServiceAccountTokenJTI
        ServiceAccountTokenNodeBinding ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo
        ServiceTrafficDistribution SidecarContainers SizeMemoryBackedVolumes StableLoadBalancerNodeSet
        StatefulSetAutoDeletePVC StatefulSetStartOrdinal StorageNamespaceIndex StorageVersionAPI StorageVersionHash
        StorageVersionMigrator StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks
        StructuredAuthenticationConfiguration StructuredAuthorizationConfiguration SupplementalGroupsPolicy
        TopologyAwareHints TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions
        TopologyManagerPolicyOptions TranslateStreamCloseWebsocketRequests UnauthenticatedHTTP2DOSMitigation
        UnknownVersionInteroperabilityProxy UserNamespacesPodSecurityStandards UserNamespacesSupport
        ValidatingAdmissionPolicy VolumeAttributesClass VolumeCapacityPriority WatchBookmark
        WatchCacheInitializationPostStartHook WatchFromStorageWithoutResourceVersion WatchList WatchListClient WinDSR
        WinOverlay WindowsHostNetwork ZeroLimitedNominalConcurrencyShares
    """,
    32: """
        AllowOverwriteTerminationGracePeriodSeconds AllowUnsafeMalformedObjectDeletion BtreeWatchCache
        CBORServingAndStorage ClientsAllowCBOR ClientsPreferCBOR ComponentFlagz ComponentStatusz DRAAdminAccess
        DRAResourceClaimDeviceStatus ExternalServiceAccountTokenSigner InPlacePodVerticalScalingAllocatedStatus
        InPlacePodVerticalScalingExclusiveCPUs KubeletCrashLoopBackOffMax KubeletFineGrainedAuthz
        KubeletRegistrationGetOnExistsOnly OrderedNamespaceDeletion PodLevelResources PodLifecycleSleepActionAllowZero
        PodLogsQuerySplitStreams RelaxedDNSSearchValidation RemoteRequestHeaderUID SELinuxChangePolicy
        SchedulerAsyncPreemption ServiceAccountNodeAudienceRestriction SystemdWatchdog WindowsCPUAndMemoryAffinity
        WindowsGracefulNodeShutdown
    """,
    33: """
        AggregatedDiscoveryRemoveBetaType AllowParsingUserUIDFromCertAuth ContainerStopSignals DRADeviceTaints
        DRAPartitionableDevices DRAPrioritizedList DeclarativeValidation DeclarativeValidationTakeover
        DeploymentReplicaSetTerminatingReplicas DisableCPUQuotaWithExclusiveCPUs GitRepoVolumeDriver
        HPAConfigurableTolerance InOrderInformers KubeletEnsureSecretPulledImages KubeletPSI
        KubeletServiceAccountTokenForCredentialProviders LegacySidecarContainers ListFromCacheSnapshot
        MutableCSINodeAllocatableCount PodObservedGenerationTracking PodTopologyLabelsAdmission
        PreferSameTrafficDistribution ReduceDefaultCrashLoopBackOffDecay SchedulerPopFromBackoffQ StorageCapacityScoring
        StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf StrictIPCIDRValidation
    """,
    34: """
        ClearingNominatedNodeNameAfterBinding ContainerRestartRules DRAConsumableCapacity DRADeviceBindingConditions
        DRAExtendedResource DRASchedulerFilterTimeout DetectCacheInconsistency EnvFiles HostnameOverride
        InPlacePodVerticalScalingExclusiveMemory KubeletPodResourcesListUseActivePods
        MatchLabelKeysInPodTopologySpreadSelectorMerge NominatedNodeNameForExpectation PodCertificateRequest
        PreventStaticPodAPIReferences ProbeHostPodSecurityStandards RelaxedServiceNameValidation SchedulerAsyncAPICalls
        SizeBasedListCostEstimate StatefulSetSemanticRevisionComparison
        StructuredAuthenticationConfigurationEgressSelector TokenRequestServiceAccountUIDValidation
    """,
    35: """
        AuthorizePodWebsocketUpgradeCreatePermission CRDObservedGenerationTracking CSIServiceAccountTokenSecrets
        ChangeContainerStatusOnKubeletRestart CloudControllerManagerWatchBasedRoutesReconciliation
        ConstrainedImpersonation DRADeviceTaintRules GangScheduling GenericWorkload InOrderInformersBatchProcess
        InPlacePodLevelResourcesVerticalScaling MutablePVNodeAffinity MutablePodResourcesForSuspendedJobs
        MutableSchedulingDirectivesForSuspendedJobs NodeDeclaredFeatures OpportunisticBatching
        RestartAllContainersOnContainerExits StructuredAuthenticationConfigurationJWKSMetrics
        TaintTolerationComparisonOperators UserNamespacesHostNetworkSupport VolumeLimitScaling
    """,
    36: """
        AllowServiceExternalIPs AtomicFIFO CRIListStreaming ClientsAllowCARotation ClientsAllowTLSCacheGC
        ControllerManagerReleaseLeaderElectionLockOnExit DRAListTypeAttributes DRANodeAllocatableResources
        DRAResourceClaimGranularStatusAuthorization DRAResourcePoolStatus DRAWorkloadResourceClaims
        DeclarativeValidationBeta ExtendWebSocketsToKubelet ImageVolumeWithDigest
        InPlacePodVerticalScalingInitContainers ManifestBasedAdmissionControlConfig NativeHistograms PLEGOnDemandRelist
        PersistentVolumeClaimUnusedSinceTime PodLevelResourceManagers PodsAPI ReloadKubeletClientCAFile
        ResourceHealthStatusMessage ServiceCIDRStatusFieldWiping ShardedListAndWatch StaleControllerConsistencyDaemonSet
        StaleControllerConsistencyJob StaleControllerConsistencyReplicaSet StaleControllerConsistencyStatefulSet
        TopologyAwareWorkloadScheduling UnlockWhileProcessingFIFO WorkloadAwarePreemption WorkloadWithJob
    """,
}

# By the first minor that lacks them.
_REMOVED = {
    32: """
        CloudDualStackNodeIPs DRAControlPlaneController HPAContainerMetrics KMSv2 KMSv2KDF
        LegacyServiceAccountTokenCleanUp MinDomainsInPodTopologySpread NewVolumeManagerReconstruction
        NodeOutOfServiceVolumeDetach PodHostIPs ServerSideApply ServerSideFieldValidation StableLoadBalancerNodeSet
        ValidatingAdmissionPolicy ZeroLimitedNominalConcurrencyShares
    """,
    33: """
        APIListChunking AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AppArmor AppArmorFields CPUManager
        DisableCloudProviders DisableKubeletCloudCredentialProviders EfficientWatchResumption JobPodFailurePolicy
        KubeProxyDrainingTerminatingNodes PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime
        RemainingItemCount VolumeCapacityPriority WatchBookmark
    """,
    34: """
        DevicePluginCDIDevices ElasticIndexedJob LegacySidecarContainers PodDisruptionConditions StatefulSetStartOrdinal
    """,
    35: """
        AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation LoadBalancerIPMode PodIndexLabel
        ProbeHostPodSecurityStandards SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StrictCostEnforcementForVAP
        StrictCostEnforcementForWebhooks UserNamespacesPodSecurityStandards
    """,
    36: """
        CSIMigrationPortworx HonorPVReclaimPolicy InPlacePodVerticalScalingAllocatedStatus
        InTreePluginPortworxUnregister MemoryManager ServiceTrafficDistribution StructuredAuthorizationConfiguration
        TopologyAwareHints WatchFromStorageWithoutResourceVersion
    """,
}

# By the first minor in which they cannot be turned off.
_LOCKED_ON = {
    31: """
        APIListChunking AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AppArmor AppArmorFields CPUManager
        CloudDualStackNodeIPs DevicePluginCDIDevices DisableCloudProviders DisableKubeletCloudCredentialProviders
        EfficientWatchResumption ElasticIndexedJob HPAContainerMetrics JobPodFailurePolicy KMSv2 KMSv2KDF
        KubeProxyDrainingTerminatingNodes LegacyServiceAccountTokenCleanUp LogarithmicScaleDown
        MinDomainsInPodTopologySpread NewVolumeManagerReconstruction NodeOutOfServiceVolumeDetach
        PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime PodDisruptionConditions PodHostIPs
        PodSchedulingReadiness RemainingItemCount ServerSideApply ServerSideFieldValidation StableLoadBalancerNodeSet
        StatefulSetStartOrdinal ValidatingAdmissionPolicy WatchBookmark ZeroLimitedNominalConcurrencyShares
    """,
    32: """
        ComponentSLIs CronJobsScheduledAnnotation CustomResourceFieldSelectors LoadBalancerIPMode MemoryManager
        PodIndexLabel RetryGenerateName ServiceAccountTokenJTI ServiceAccountTokenNodeBindingValidation
        ServiceAccountTokenPodNodeInfo SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StrictCostEnforcementForVAP
        StrictCostEnforcementForWebhooks StructuredAuthorizationConfiguration
    """,
    33: """
        AnyVolumeDataSource BtreeWatchCache CPUManagerPolicyOptions CRDValidationRatcheting CSIMigrationPortworx
        HonorPVReclaimPolicy JobBackoffLimitPerIndex JobSuccessPolicy MatchLabelKeysInPodAffinity NFTablesProxyMode
        NodeInclusionPolicyInPodTopologySpread RecursiveReadOnlyMounts ServiceAccountTokenNodeBinding
        ServiceTrafficDistribution SidecarContainers TopologyAwareHints
    """,
    34: """
        APIServerTracing AnonymousAuthConfigurableEndpoints AuthorizeNodeWithSelectors AuthorizeWithSelectors
        ConsistentListFromCache JobPodReplacementPolicy KubeletCgroupDriverFromCRI KubeletTracing
        MultiCIDRServiceAllocator NodeSwap OrderedNamespaceDeletion PodLifecycleSleepAction
        PodLifecycleSleepActionAllowZero ProbeHostPodSecurityStandards RecoverVolumeExpansionFailure
        RelaxedDNSSearchValidation RelaxedEnvironmentVariableValidation ResilientWatchCacheInitialization
        SchedulerQueueingHints SeparateTaintEvictionController StreamingCollectionEncodingToJSON
        StreamingCollectionEncodingToProtobuf StructuredAuthenticationConfiguration WinDSR WinOverlay
    """,
    35: """
        AggregatedDiscoveryRemoveBetaType DisableAllocatorDualWrite DynamicResourceAllocation ExecProbeTimeout
        ImageMaximumGCAge InPlacePodVerticalScaling JobManagedBy PodObservedGenerationTracking
        PreferSameTrafficDistribution SupplementalGroupsPolicy SystemdWatchdog
    """,
    36: """
        CSIServiceAccountTokenSecrets DRAAdminAccess DeclarativeValidation DisableNodeKubeProxyVersion
        ExternalServiceAccountTokenSigner ImageVolume InOrderInformers KubeletFineGrainedAuthz KubeletPSI
        KubeletPodResourcesDynamicResources KubeletPodResourcesGet MutableCSINodeAllocatableCount NodeLogQuery
        ProcMountType SELinuxChangePolicy SELinuxMountReadWriteOncePod TopologyManagerPolicyOptions
        UserNamespacesSupport VolumeAttributesClass
    """,
}

# By the first minor in which they cannot be turned on.
_LOCKED_OFF = {
    32: "AllowServiceLBStatusOnNonLB",
    33: "WatchFromStorageWithoutResourceVersion",
    35: "AllowOverwriteTerminationGracePeriodSeconds",
    36: "GitRepoVolumeDriver SeparateCacheWatchRPC",
}


class Gates(NamedTuple):
    known: tuple[str, ...]
    removed: frozenset[str]
    locked: dict[str, bool]


@cache
def feature_gates(minor: int) -> Gates:
    def so_far(table: dict[int, str]) -> set[str]:
        return {name for since, names in table.items() if since <= minor for name in names.split()}

    removed = frozenset(so_far(_REMOVED))
    locked = dict.fromkeys(so_far(_LOCKED_ON), True) | dict.fromkeys(so_far(_LOCKED_OFF), False)
    return Gates(tuple(sorted(so_far(_ADDED) - removed)), removed, locked)
