"""What each option does to a resource, by stack and model.

A row is the option, the resource's kind and the end of its name, the path of an input, and what that input is.
None says that there is no such resource. Subnets that the stack makes go by their names.
"""

from dataclasses import dataclass

from ekspath.testing import FakeAccount
from tests.unit.cases.parts import AMI, IAM, KEY, VPC
from tests.unit.cases.roles import CENTER, FAR_ROLE
from tests.unit.cases.tuned import SCRIPT, ZONE_ARNS


@dataclass(frozen=True)
class Holds:
    """Equal to any text or list that holds this."""

    part: object

    def __eq__(self, whole):
        return whole is not None and self.part in whole


CLUSTER, AWS_AUTH, OIDC = "Cluster", "ConfigMap", "IdentityProviderConfig"
SYSTEM, MIXED, WARM = "NodeGroup system", "Group mixed", "Group warm-use1-az1"
TEMPLATE, RULES = "LaunchTemplate system", "SecurityGroup system"
MIXED_TEMPLATE, WARM_TEMPLATE = "LaunchTemplate mixed", "LaunchTemplate warm-use1-az1"
SPOT = "mixedInstancesPolicy.instancesDistribution"
BOTTLEROCKET_1_35 = FakeAccount().answer(
    "getParameter", {"name": "/aws/service/bottlerocket/aws-k8s-1.35/x86_64/latest/image_id"}
)["value"]
DISK = "blockDeviceMappings.0.ebs"

OWN_VPC = {
    "ClusterSpec": [
        ("name", CLUSTER, "name", "tuned"),
        ("tags", "Vpc", "tags.owner", "platform"),
        ("deletionProtection", CLUSTER, "deletionProtection", False),
        ("permissionsBoundary", "Role eks-team", "permissionsBoundary", "arn:aws:iam::aws:policy/PowerUserAccess"),
        ("nodeGroupDefaults", WARM_TEMPLATE, "monitoring.enabled", True),
    ],
    "NetworkSpec": [
        ("controlPlaneZones", "Subnet control-plane-use1-az2", "availabilityZone", None),
        ("cidr", "Vpc", "cidrBlock", "10.20.0.0/16"),
        ("serviceCidr", CLUSTER, "kubernetesNetworkConfig.serviceIpv4Cidr", "192.168.0.0/20"),
        ("podCidr", "VpcIpv4CidrBlockAssociation", "cidrBlock", "100.64.0.0/16"),
        ("egress", "Eip use1-az2", "domain", None),
        ("endpoints", "VpcEndpoint secretsmanager", "serviceName", "com.amazonaws.us-east-1.secretsmanager"),
        ("prefixDelegation", "Addon vpc-cni", "configurationValues", Holds('"ENABLE_PREFIX_DELEGATION":"true"')),
        ("networkPolicy", "Addon vpc-cni", "configurationValues", Holds('"enableNetworkPolicy":"true"')),
    ],
    "ZoneRangesSpec": [
        ("private", "Subnet private-use1-az6", "cidrBlock", "10.20.64.0/20"),
        ("public", "Subnet public-use1-az6", "cidrBlock", "10.20.80.0/24"),
        ("controlPlane", "Subnet control-plane-use1-az6", "cidrBlock", "10.20.81.0/28"),
        ("pods", "Subnet pods-use1-az6", "cidrBlock", "100.64.64.0/20"),
    ],
    "FlowLogsSpec": [
        ("enabled", "FlowLog", "vpcId", Holds("vpc-")),
        ("traffic", "FlowLog", "trafficType", "REJECT"),
        ("retentionDays", "LogGroup flow-logs", "retentionInDays", 7),
    ],
    "EndpointSpec": [
        ("publicCidrs", CLUSTER, "vpcConfig.publicAccessCidrs", ["198.51.100.0/24", "203.0.113.0/24"]),
        ("privateCidrs", "SecurityGroup api", "ingress.0.cidrBlocks", Holds("10.8.0.0/16")),
        ("deployerInVpc", "SecurityGroup api", "ingress.0.cidrBlocks", Holds("10.20.0.0/16")),
    ],
    "PrincipalSpec": [
        ("permissionSet", "AccessEntry Platform_0123456789abcdef", "principalArn", Holds("/aws-reserved/"))
    ],
    "MappingSpec": [
        ("username", "AccessEntry audit", "userName", "auditor"),
        ("groups", "AccessEntry audit", "kubernetesGroups", ["auditors", "readers"]),
    ],
    "AccessEntrySpec": [
        ("arn", "AccessEntry shop", "principalArn", f"{IAM}:role/shop"),
        ("policy", "AccessPolicyAssociation shop", "policyArn", Holds("/AmazonEKSEditPolicy")),
        ("namespaces", "AccessPolicyAssociation shop", "accessScope.namespaces", ["cart", "shop"]),
    ],
    "AwsAuthSpec": [
        ("roles", AWS_AUTH, "data.mapRoles", Holds(f"rolearn: {IAM}:role/legacy\n")),
        ("users", AWS_AUTH, "data.mapUsers", Holds(f"userarn: {IAM}:user/ann\n  username: ann\n")),
        ("accounts", AWS_AUTH, "data.mapAccounts", "- '012345678901'\n- '210987654321'\n"),
    ],
    "OidcSpec": [
        ("issuerUrl", OIDC, "oidc.issuerUrl", "https://login.example.com"),
        ("clientId", OIDC, "oidc.clientId", "kubernetes"),
        ("usernameClaim", OIDC, "oidc.usernameClaim", "email"),
        ("usernamePrefix", OIDC, "oidc.usernamePrefix", "person:"),
        ("groupsClaim", OIDC, "oidc.groupsClaim", "teams"),
        ("groupsPrefix", OIDC, "oidc.groupsPrefix", "team:"),
        ("requiredClaims", OIDC, "oidc.requiredClaims", {"hd": "example.com"}),
    ],
    "ControlPlaneSettings": [
        ("logs", CLUSTER, "enabledClusterLogTypes", ["api", "scheduler"]),
        ("logRetentionDays", "LogGroup eks", "retentionInDays", 365),
        ("support", CLUSTER, "upgradePolicy.supportType", "STANDARD"),
        ("tier", CLUSTER, "controlPlaneScalingConfig.tier", "tier-xl"),
        ("zonalShift", CLUSTER, "zonalShiftConfig.enabled", True),
    ],
    "AddonSpec": [
        ("enabled", "Addon ebs-csi-driver", "addonName", "aws-ebs-csi-driver"),
        ("version", "Addon coredns", "addonVersion", "v1.13.2-eksbuild.3"),
        ("config", "Addon coredns", "configurationValues", '{"replicaCount":3}'),
        ("policies", "RolePolicyAttachment driver.SecurityAudit", "policyArn", Holds("/SecurityAudit")),
    ],
    "HybridNodesSpec": [
        ("nodeCidrs", CLUSTER, "remoteNetworkConfig.remoteNodeNetworks.cidrs", ["10.80.0.0/16", "10.81.0.0/16"]),
        ("podCidrs", CLUSTER, "remoteNetworkConfig.remotePodNetworks.cidrs", ["10.90.0.0/16"]),
    ],
    "NodeGroupSpec": [
        ("kind", MIXED, "namePrefix", "tuned-mixed-"),
        ("os", MIXED_TEMPLATE, "blockDeviceMappings.1.deviceName", "/dev/xvdb"),
        ("instanceTypes", SYSTEM, "instanceTypes", ["m6id.large", "m7id.large"]),
        ("capacity", SYSTEM, "capacityType", "SPOT"),
        ("zones", SYSTEM, "subnetIds", ["private-use1-az1", "private-use1-az6"]),
        ("subnets", MIXED, "vpcZoneIdentifiers", ["public-use1-az1", "public-use1-az2", "public-use1-az6"]),
        ("perZone", WARM, "vpcZoneIdentifiers", ["private-use1-az1"]),
        ("labels", SYSTEM, "labels.team", "data"),
        ("tags", TEMPLATE, "tagSpecifications.0.tags.budget", "research"),
        ("volumes", TEMPLATE, "blockDeviceMappings.1.deviceName", "/dev/xvdf"),
        ("localStorage", TEMPLATE, "userData", Holds("strategy: Mount")),
        ("preBootstrap", TEMPLATE, "userData", Holds(SCRIPT)),
        ("kubeletArgs", TEMPLATE, "userData", Holds("- --event-qps=9")),
        ("kubeletConfig", TEMPLATE, "userData", Holds("podPidsLimit: 4096")),
        ("settings", MIXED_TEMPLATE, "userData", Holds('lockdown = "integrity"')),
        ("maxPods", TEMPLATE, "userData", Holds("maxPods: 17")),
        ("version", MIXED_TEMPLATE, "imageId", BOTTLEROCKET_1_35),
        ("role", SYSTEM, "nodeRoleArn", Holds(":role/tuned-team-")),
        (
            "autoscaler",
            MIXED,
            "tags",
            Holds({"key": "k8s.io/cluster-autoscaler/tuned", "value": "owned", "propagateAtLaunch": False}),
        ),
        ("efa", WARM_TEMPLATE, "networkInterfaces.0.interfaceType", "efa"),
        (
            "capacityReservation",
            WARM_TEMPLATE,
            "capacityReservationSpecification.capacityReservationTarget.capacityReservationId",
            "cr-1",
        ),
        ("cpuCredits", MIXED_TEMPLATE, "creditSpecification.cpuCredits", "unlimited"),
        ("imdsHopLimit", TEMPLATE, "metadataOptions.httpPutResponseHopLimit", 2),
        ("detailedMonitoring", TEMPLATE, "monitoring.enabled", True),
        ("nodeRepair", SYSTEM, "nodeRepairConfig.enabled", True),
        ("suspendedProcesses", MIXED, "suspendedProcesses", ["AlarmNotification", "ScheduledActions"]),
        ("maxLifetimeDays", MIXED, "maxInstanceLifetime", 604_800),
    ],
    "SizeSpec": [
        ("min", SYSTEM, "scalingConfig.minSize", 4),
        ("max", SYSTEM, "scalingConfig.maxSize", 7),
        ("initial", SYSTEM, "scalingConfig.desiredSize", 5),
    ],
    "TaintSpec": [
        ("key", SYSTEM, "taints.0.key", "slow"),
        ("value", SYSTEM, "taints.0.value", "disk"),
        ("effect", SYSTEM, "taints.0.effect", "PREFER_NO_SCHEDULE"),
    ],
    "DiskSpec": [
        ("size", TEMPLATE, f"{DISK}.volumeSize", 123),
        ("type", TEMPLATE, "blockDeviceMappings.1.ebs.volumeType", "st1"),
        ("iops", TEMPLATE, f"{DISK}.iops", 4000),
        ("throughput", TEMPLATE, f"{DISK}.throughput", 500),
        ("kmsKeyArn", TEMPLATE, f"{DISK}.kmsKeyId", KEY),
    ],
    "ImageSpec": [("id", WARM_TEMPLATE, "imageId", AMI), ("release", SYSTEM, "releaseVersion", "1.36.2-20260601")],
    "RolloutSpec": [
        ("policy", MIXED, "instanceRefresh.strategy", "Rolling"),
        ("maxUnavailable", SYSTEM, "updateConfig.maxUnavailable", 3),
        ("maxUnavailablePercent", MIXED, "instanceRefresh.preferences.maxHealthyPercentage", 135),
        ("surge", SYSTEM, "updateConfig.updateStrategy", "MINIMAL"),
        ("force", SYSTEM, "forceUpdateVersion", True),
        ("after", SYSTEM, "dependsOn", Holds("aws:autoscaling/group:Group::eks-mixed")),
    ],
    "SpotSpec": [
        ("maxPrice", MIXED, f"{SPOT}.spotMaxPrice", "0.096"),
        ("strategy", MIXED, f"{SPOT}.spotAllocationStrategy", "lowest-price"),
        ("onDemandBase", MIXED, f"{SPOT}.onDemandBaseCapacity", 1),
        ("onDemandPercent", MIXED, f"{SPOT}.onDemandPercentageAboveBaseCapacity", 20),
    ],
    "WarmPoolSpec": [
        ("min", WARM, "warmPool.minSize", 2),
        ("maxPrepared", WARM, "warmPool.maxGroupPreparedCapacity", 5),
        ("state", WARM, "warmPool.poolState", "Running"),
    ],
    "IngressSpec": [
        ("port", RULES, "ingress.1.fromPort", 8000),
        ("toPort", RULES, "ingress.1.toPort", 8099),
        ("protocol", RULES, "ingress.1.protocol", "udp"),
        ("cidrs", RULES, "ingress.1.cidrBlocks", ["10.8.0.0/16", "10.9.0.0/16"]),
        ("securityGroups", RULES, "ingress.0.securityGroups", ["sg-a", "sg-b"]),
    ],
    "SshSpec": [
        ("keyName", TEMPLATE, "keyName", "ops"),
        ("cidrs", RULES, "ingress.2.cidrBlocks", ["10.10.0.0/16", "10.11.0.0/16"]),
    ],
    "NodeRoleSpec": [("ssm", "RolePolicyAttachment team.AmazonSSMManagedInstanceCore", "role", Holds("tuned-team-"))],
    "PolicySpec": [("arn", "RolePolicyAttachment team.AmazonS3ReadOnlyAccess", "role", Holds("tuned-team-"))],
    "SelectorSpec": [
        ("namespace", "FargateProfile", "selectors.1.namespace", "reports"),
        ("labels", "FargateProfile", "selectors.0.labels", {"run": "fargate"}),
    ],
    "IdentitySpec": [
        ("preset", "RolePolicy external-dns", "policy", Holds("route53:ChangeResourceRecordSets")),
        ("resources", "RolePolicy external-dns", "policy", Holds(ZONE_ARNS[1])),
        ("namespace", "Role till", "assumeRolePolicy", Holds('"system:serviceaccount:shop:')),
        ("serviceAccount", "Role till", "assumeRolePolicy", Holds(':till"')),
        ("method", "Role till", "assumeRolePolicy", Holds("sts:AssumeRoleWithWebIdentity")),
        ("policies", "RolePolicyAttachment till.AmazonSQSFullAccess", "role", Holds("tuned-till-")),
        ("statements", "RolePolicy till", "policy", Holds('"Action":"s3:GetObject","Effect":"Allow"')),
    ],
    "KarpenterSpec": [
        ("enabled", "Queue", "messageRetentionSeconds", 300),
        ("namespace", "PodIdentityAssociation karpenter", "namespace", "scaling"),
        ("serviceAccount", "PodIdentityAssociation karpenter", "serviceAccount", "controller"),
    ],
}

BORROWED = {
    "ClusterSpec": [("version", CLUSTER, "version", "1.35")],
    "AccessSpec": [("mode", CLUSTER, "accessConfig.authenticationMode", "CONFIG_MAP")],
    "ExistingVpcSpec": [
        ("vpcId", "SecurityGroup api", "vpcId", VPC),
        ("privateSubnets", SYSTEM, "subnetIds", ["subnet-1", "subnet-2"]),
        ("publicSubnets", MIXED, "vpcZoneIdentifiers", ["subnet-a", "subnet-b"]),
        ("controlPlaneSubnets", CLUSTER, "vpcConfig.subnetIds", ["subnet-4", "subnet-5"]),
        ("podSubnets", "ENIConfig use1-az6", "spec.subnet", "subnet-7"),
    ],
    "ControlPlaneSettings": [
        ("roleArn", CLUSTER, "roleArn", f"{IAM}:role/own-cluster"),
        ("kmsKeyArn", CLUSTER, "encryptionConfig.provider.keyArn", KEY),
        ("securityGroups", CLUSTER, "vpcConfig.securityGroupIds", Holds("sg-c")),
    ],
    "NodeGroupSpec": [("securityGroups", TEMPLATE, "vpcSecurityGroupIds", Holds("sg-e"))],
    "NodeRoleSpec": [
        ("arn", SYSTEM, "nodeRoleArn", f"{IAM}:role/own-nodes"),
        ("instanceProfile", MIXED_TEMPLATE, "iamInstanceProfile.name", "own-profile"),
    ],
}

AUTOMATIC = {
    "ClusterSpec": [("defaultStorageClass", "StorageClass", "provisioner", "ebs.csi.eks.amazonaws.com")],
    "NetworkSpec": [
        ("zones", "Subnet private-use1-az2", "availabilityZone", None),
        ("ipFamily", CLUSTER, "kubernetesNetworkConfig.ipFamily", "ipv6"),
        ("publicSubnets", "Route public-ipv6", "destinationIpv6CidrBlock", "::/0"),
        ("publicIps", "Subnet public-use1-az6", "mapPublicIpOnLaunch", True),
    ],
    "AutoModeSpec": [
        ("enabled", CLUSTER, "computeConfig.enabled", True),
        ("nodePools", CLUSTER, "computeConfig.nodePools", ["system"]),
    ],
}

ARGO_CD, ARGO = "Capability argocd", "configuration.argoCd"

ROLES = {
    "ClusterRoleSpec": [
        ("name", "Role ^eks", "name", "plane"),
        ("policies", "RolePolicyAttachment eks.SecurityAudit", "role", "plane"),
    ],
    "AddonSpec": [("tags", "Addon coredns", "tags.team", "dns")],
    "FargateProfileSpec": [("tags", "FargateProfile", "tags.team", "batch")],
    "NodeRoleSpec": [
        ("name", "Role eks-managed", "name", "nodes"),
        ("path", "Role eks-managed", "path", "/eks/"),
        ("statements", "RolePolicy eks-managed", "policy", Holds('"Action":"s3:GetObject","Effect":"Allow"')),
    ],
    "RoleNameSpec": [("name", "Role shop.far", "name", "hop")],
    "IdentitySpec": [
        ("roleArn", "PodIdentityAssociation shop.own", "roleArn", f"{IAM}:role/own"),
        ("targetRoleArn", "PodIdentityAssociation shop.far", "targetRoleArn", FAR_ROLE),
        ("sessionTags", "PodIdentityAssociation shop.far", "disableSessionTags", True),
        ("createServiceAccount", "ServiceAccount", "metadata", {"name": "own", "namespace": "shop"}),
    ],
    "CapabilitySpec": [
        ("enabled", "Capability kro", "type", "KRO"),
        ("policies", "RolePolicyAttachment ack.SecurityAudit", "role", Holds("demo-ack-")),
        ("statements", "RolePolicy ack", "policy", Holds("s3:GetObject")),
        ("accessPolicy", "AccessPolicyAssociation kro.AmazonEKSClusterAdminPolicy", "principalArn", Holds("demo-kro-")),
        ("tags", "Capability ack", "tags.team", "cloud"),
    ],
    "ArgoCdSpec": [
        ("identityCenterArn", ARGO_CD, f"{ARGO}.awsIdc.idcInstanceArn", CENTER),
        ("identityCenterRegion", ARGO_CD, f"{ARGO}.awsIdc.idcRegion", "eu-west-1"),
        ("namespace", ARGO_CD, f"{ARGO}.namespace", "delivery"),
        ("vpcEndpoints", ARGO_CD, f"{ARGO}.networkAccess.vpceIds", ["vpce-1", "vpce-2"]),
    ],
    "MembersSpec": [
        (
            key,
            ARGO_CD,
            f"{ARGO}.rbacRoleMappings",
            Holds({"role": role, "identities": [{"id": member, "type": kind}]}),
        )
        for key, role, member, kind in [
            ("users", "ADMIN", "ann", "SSO_USER"),
            ("groups", "VIEWER", "staff", "SSO_GROUP"),
        ]
    ],
}

EFFECTS = {"roles": ROLES, "own": OWN_VPC, "borrowed": BORROWED, "automatic": AUTOMATIC}
