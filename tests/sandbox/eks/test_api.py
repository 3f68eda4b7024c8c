"""The rules of the EKS API, through boto3."""

import base64
import json
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

import pytest

ONE = {"minSize": 1, "maxSize": 9, "desiredSize": 1}
AUTO_MODE = {
    "computeConfig": {"enabled": True},
    "storageConfig": {"blockStorage": {"enabled": True}},
    "kubernetesNetworkConfig": {"elasticLoadBalancing": {"enabled": True}},
    "accessConfig": {"authenticationMode": "API"},
}


@pytest.fixture(scope="module")
def main(cloud):
    return cloud.cluster("main", accessConfig={"authenticationMode": "API"})


def update_of(cloud, answer, cluster="main", **owner):
    return cloud.eks.describe_update(name=cluster, updateId=answer["update"]["id"], **owner)["update"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"name": "has space"}, "must match"),
        ({"name": "n" * 101}, "maximum of 100"),
        ({"version": "1.31"}, "unsupported Kubernetes version"),
        ({"version": "1.34", "upgradePolicy": {"supportType": "STANDARD"}}, "extended support"),
        ({"accessConfig": {"authenticationMode": "api"}}, "must be one of"),
        ({"accessConfig": {"bootstrapClusterCreatorAdminPermissions": False}}, "must be true"),
        ({"roleArn": "arn:aws:iam::123456789012:role/nobody"}, "IAM has no role"),
        ({"roleArn": "arn:aws:iam::123456789012:role/platform-admin"}, "trust policy"),
        ({"kubernetesNetworkConfig": {"serviceIpv4Cidr": "10.0.0.0/20"}}, "overlaps"),
        ({"kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/25"}}, "between /12 and /24"),
        ({"kubernetesNetworkConfig": {"serviceIpv4Cidr": "100.64.0.0/16"}}, "must be in 10/8"),
        ({"kubernetesNetworkConfig": {"ipFamily": "ipv6"}}, "no IPv6 range"),
        ({"encryptionConfig": [{"resources": ["secrets"], "provider": {"keyArn": "gone"}}]}, "KMS key"),
        ({"computeConfig": {"enabled": True}}, "all enabled or all disabled"),
        (AUTO_MODE, "bootstrapSelfManagedAddons"),
        (AUTO_MODE | {"accessConfig": {}}, "needs access entries"),
        (
            {"accessConfig": {"authenticationMode": "API"}}
            | {"remoteNetworkConfig": {"remoteNodeNetworks": [{"cidrs": ["10.0.8.0/24"]}]}},
            "overlaps",
        ),
        ({"tags": {"aws:mine": "x"}}, "reserved"),
    ],
)
def test_a_wrong_cluster_is_refused(cloud, settings, words):
    with cloud.refuses(words):
        cloud.cluster(**{"name": "wrong"} | settings)


@pytest.mark.parametrize(
    ("zones", "settings", "words"),
    [
        ("ae", {}, "UnsupportedAvailabilityZoneException.*us-east-1e.*us-east-1a, us-east-1b"),
        ("a", {}, "two different AZs"),
        ("ab", {"endpointPublicAccess": False}, "cannot both be false"),
        ("ab", {"publicAccessCidrs": ["10.1.0.0/16"]}, "not allowed"),
        ("ab", {"securityGroupIds": ["sg-0123"]}, "not in the VPC"),
    ],
)
def test_a_wrongly_placed_control_plane_is_refused(cloud, zones, settings, words):
    with cloud.refuses(words):
        cloud.cluster("wrong", resourcesVpcConfig={"subnetIds": [cloud.subnet[zone] for zone in zones], **settings})


def test_a_cluster_gets_a_service_range_an_issuer_and_a_security_group(cloud, main):
    group_id = main["resourcesVpcConfig"]["clusterSecurityGroupId"]
    (group,) = cloud.ec2.describe_security_groups(GroupIds=[group_id])["SecurityGroups"]
    assert {"Key": "kubernetes.io/cluster/main", "Value": "owned"} in group["Tags"]
    assert group["IpPermissions"][0]["UserIdGroupPairs"][0]["GroupId"] == group_id
    assert main["kubernetesNetworkConfig"]["serviceIpv4Cidr"] == "172.20.0.0/16"
    assert main["identity"]["oidc"]["issuer"].startswith("https://oidc.eks.us-east-1.amazonaws.com/id/")


def test_wrong_updates_of_a_cluster_are_refused(cloud, main):
    for settings, words in [
        ({"accessConfig": {"authenticationMode": "API_AND_CONFIG_MAP"}}, "Unsupported authentication mode"),
        ({"deletionProtection": True, "zonalShiftConfig": {"enabled": True}}, "one type of update"),
        ({"resourcesVpcConfig": {"subnetIds": [cloud.subnet["a"], cloud.subnet["c"]]}}, "exactly the zones"),
        ({"resourcesVpcConfig": {"endpointPublicAccess": True}}, "already at the desired"),
    ]:
        with cloud.refuses(words):
            cloud.eks.update_cluster_config(name="main", **settings)


def test_a_cluster_takes_one_update_at_a_time(cloud, main):
    cloud.sandbox.control.set_pace(0.05)
    first = cloud.eks.update_cluster_config(name="main", zonalShiftConfig={"enabled": True})
    cloud.sandbox.control.set_pace(0)
    with cloud.refuses("ResourceInUseException"):
        cloud.eks.update_cluster_config(name="main", controlPlaneScalingConfig={"tier": "tier-xl"})
    cloud.eventually(lambda: update_of(cloud, first)["status"] == "Successful")
    assert cloud.eks.describe_cluster(name="main")["cluster"]["zonalShiftConfig"] == {"enabled": True}


def test_a_cluster_lives_through_upgrades_and_is_deleted_only_when_unprotected_and_empty(cloud, main):
    before = cloud.sandbox.control.inventory()
    cloud.cluster("old", version="1.32", deletionProtection=True)
    cloud.group("old", "held", scalingConfig=ONE)
    with cloud.refuses("Unsupported Kubernetes minor version update"):
        cloud.eks.update_cluster_version(name="old", version="1.34")
    for version in ("1.33", "1.34", "1.35"):
        cloud.eks.update_cluster_version(name="old", version=version)
    with cloud.refuses("version skew"):
        cloud.eks.update_cluster_version(name="old", version="1.36")
    with cloud.refuses("must be at 1.35"):
        cloud.group("old", "late", version="1.34")
    cloud.eks.update_nodegroup_version(clusterName="old", nodegroupName="held")
    assert cloud.describe_group("old", "held")["version"] == "1.35"

    with cloud.refuses("deletion protection"):
        cloud.eks.delete_cluster(name="old")
    cloud.eks.update_cluster_config(name="old", deletionProtection=False)
    with cloud.refuses("nodegroups attached"):
        cloud.eks.delete_cluster(name="old")
    cloud.eks.delete_nodegroup(clusterName="old", nodegroupName="held")
    cloud.eks.delete_cluster(name="old")
    assert [line for line in cloud.sandbox.control.inventory() if line not in before and "iam role" not in line] == []


@pytest.mark.parametrize(
    ("settings", "template", "words"),
    [
        ({"scalingConfig": {"minSize": 3, "maxSize": 4, "desiredSize": 2}}, None, "Minimum capacity"),
        ({"scalingConfig": ONE | {"maxSize": 451}}, None, "ResourceLimitExceeded"),
        ({"instanceTypes": ["m7g.large"]}, None, "not a valid instance type"),
        ({"instanceTypes": ["m7.lage"]}, None, "does not exist"),
        ({"amiType": "AL2_x86_64"}, None, "not valid for Kubernetes version"),
        ({"releaseVersion": "1.35.5-20260714"}, None, "not valid for Kubernetes version"),
        ({"labels": {"node-role.kubernetes.io/worker": "x"}}, None, "reserved prefix"),
        ({"labels": {"k" * 64: "x"}}, None, "maximum of 63"),
        ({"taints": [{"key": "a", "effect": "NoSchedule"}]}, None, "must be one of"),
        ({"updateConfig": {"maxUnavailable": 1, "maxUnavailablePercentage": 5}}, None, "not both"),
        ({"diskSize": 50}, {"EbsOptimized": True}, "diskSize"),
        ({"instanceTypes": ["m7i.large"]}, {"InstanceType": "m7i.large"}, "not both"),
        ({}, {"IamInstanceProfile": {"Name": "mine"}}, "instance profile"),
        ({}, {"InstanceMarketOptions": {"MarketType": "spot"}}, "spot request"),
        ({"amiType": "AL2023_x86_64_STANDARD"}, {"ImageId": "ami-0123"}, "CUSTOM"),
        ({"version": "1.36"}, {"ImageId": "ami-0123"}, "cannot specify version"),
    ],
)
def test_a_wrong_group_is_refused(cloud, main, settings, template, words):
    extra = {"launchTemplate": cloud.template(**template)} if template else {}
    with cloud.refuses(words):
        cloud.group("main", "wrong", **settings, **extra)


def test_a_group_reports_the_size_that_an_autoscaler_set(cloud, main):
    name = cloud.group("main", "scaled", scalingConfig=ONE)["resources"]["autoScalingGroups"][0]["name"]
    scaling = cloud.sandbox.client("autoscaling")
    scaling.set_desired_capacity(AutoScalingGroupName=name, DesiredCapacity=3)
    cloud.eks.update_nodegroup_config(
        clusterName="main", nodegroupName="scaled", labels={"addOrUpdateLabels": {"team": "red"}}
    )
    assert cloud.describe_group("main", "scaled")["scalingConfig"]["desiredSize"] == 3
    assert len(cloud.kube(main)("GET", "/api/v1/nodes?labelSelector=team=red").json()["items"]) == 3
    (live,) = scaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])["AutoScalingGroups"]
    assert {"k8s.io/cluster-autoscaler/main", "eks:nodegroup-name"} <= {tag["Key"] for tag in live["Tags"]}
    cloud.eks.delete_nodegroup(clusterName="main", nodegroupName="scaled")


def test_a_template_update_takes_the_newest_image_unless_it_names_a_release_and_rolls_back_if_broken(cloud, main):
    template, group = cloud.template(EbsOptimized=True), {"clusterName": "main", "nodegroupName": "rolled"}
    first = cloud.group("main", "rolled", scalingConfig=ONE, launchTemplate=template)["releaseVersion"]
    cloud.sandbox.control.publish()

    def roll(data, **settings):
        made = cloud.ec2.create_launch_template_version(LaunchTemplateId=template["id"], LaunchTemplateData=data)
        version = {"version": str(made["LaunchTemplateVersion"]["VersionNumber"])}
        answer = cloud.eks.update_nodegroup_version(**group, launchTemplate=template | version, **settings)
        now = cloud.describe_group("main", "rolled")
        status = update_of(cloud, answer, nodegroupName="rolled")["status"]
        return status, now["launchTemplate"]["version"], now["releaseVersion"] == first

    assert roll({"EbsOptimized": False}, releaseVersion=first) == ("Successful", "2", True)
    assert roll({"UserData": base64.b64encode(b"#!/bin/sh").decode()}) == ("Failed", "2", True)
    script = MIMEMultipart(_subparts=[MIMEText("#!/bin/sh", "x-shellscript")])
    assert roll({"UserData": base64.b64encode(script.as_bytes()).decode()}) == ("Successful", "4", False)
    with cloud.refuses("CUSTOM"):
        roll({"ImageId": "ami-0123"})
    cloud.eks.delete_nodegroup(**group)


def test_a_partial_node_config_is_merged_also_from_a_base64_part(cloud, main):
    config = {
        "apiVersion": "node.eks.aws/v1alpha1",
        "kind": "NodeConfig",
        "spec": {"kubelet": {"config": {"maxPods": 77}}},
    }
    message = MIMEMultipart(_subparts=[MIMEApplication(json.dumps(config), "node.eks.aws")])
    template = cloud.template(UserData=base64.b64encode(message.as_bytes()).decode())
    cloud.group("main", "merged", scalingConfig=ONE, launchTemplate=template)
    (node,) = cloud.kube(main)("GET", "/api/v1/nodes").json()["items"]
    assert node["status"]["capacity"]["pods"] == "77"
    cloud.eks.delete_nodegroup(clusterName="main", nodegroupName="merged")


def test_coredns_is_active_only_while_something_can_run_it(cloud, main):
    def status():
        return cloud.eks.describe_addon(clusterName="main", addonName="coredns")["addon"]["status"]

    cloud.eks.create_addon(clusterName="main", addonName="coredns")
    cloud.group("main", "gpu", scalingConfig=ONE, taints=[{"key": "gpu", "effect": "NO_SCHEDULE"}])
    assert status() == "DEGRADED"
    cloud.group("main", "system", scalingConfig=ONE, taints=[{"key": "CriticalAddonsOnly", "effect": "NO_SCHEDULE"}])
    assert status() == "ACTIVE"
    for name in ("gpu", "system"):
        cloud.eks.delete_nodegroup(clusterName="main", nodegroupName=name)
    assert status() == "DEGRADED"

    profile = {
        "clusterName": "main",
        "podExecutionRoleArn": cloud.role("eks-fargate-pods"),
        "subnets": [cloud.subnet["c"]],
    }
    cloud.eks.create_fargate_profile(**profile, fargateProfileName="apps", selectors=[{"namespace": "apps"}])
    assert status() == "DEGRADED"
    cloud.eks.create_fargate_profile(**profile, fargateProfileName="dns", selectors=[{"namespace": "kube-*"}])
    assert status() == "ACTIVE"
    with cloud.refuses("not a private subnet"):
        cloud.eks.create_fargate_profile(
            **profile | {"subnets": cloud.subnets}, fargateProfileName="open", selectors=[{"namespace": "a"}]
        )


def test_publishing_moves_the_default_add_on_version_and_keeps_the_old_one(cloud):
    def offered():
        (addon,) = cloud.eks.describe_addon_versions(addonName="kube-proxy", kubernetesVersion="1.35")["addons"]
        return {each["addonVersion"]: each["compatibilities"][0]["defaultVersion"] for each in addon["addonVersions"]}

    (before,) = filter(offered().get, offered())
    cloud.sandbox.control.publish()
    (after,) = filter(offered().get, offered())
    assert before.startswith("v1.35.")
    assert before != after
    assert before in offered()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"addonName": "vpc-cin"}, "not supported"),
        ({"addonVersion": "v0.0.1-eksbuild.1"}, "version specified is not supported"),
        ({"configurationValues": '{"enableWindowsIpam": true}'}, "ConfigurationValue"),
        ({"configurationValues": '{"envs": {}}'}, "ConfigurationValue"),
    ],
)
def test_a_wrong_add_on_is_refused(cloud, main, settings, words):
    with cloud.refuses(words):
        cloud.eks.create_addon(**{"clusterName": "main", "addonName": "vpc-cni"} | settings)


def test_the_cni_configures_windows_and_takes_its_association_with_it(cloud, main):
    addon = {"clusterName": "main", "addonName": "vpc-cni"}
    role = cloud.role("pods.eks")
    cloud.eks.create_addon(
        **addon,
        resolveConflicts="OVERWRITE",
        configurationValues=json.dumps({"enableWindowsIpam": "true"}),
        podIdentityAssociations=[{"serviceAccount": "aws-node", "roleArn": role}],
    )
    kube = cloud.kube(main)
    config = kube("GET", "/api/v1/namespaces/kube-system/configmaps/amazon-vpc-cni").json()
    assert config["data"]["enable-windows-ipam"] == "true"
    assert kube("GET", "/apis/crd.k8s.amazonaws.com/v1alpha1/eniconfigs").status == 200
    account = {"clusterName": "main", "namespace": "kube-system", "serviceAccount": "aws-node"}
    with cloud.refuses("already exists"):
        cloud.eks.create_pod_identity_association(**account, roleArn=role)
    cloud.eks.delete_addon(**addon)
    assert cloud.eks.list_pod_identity_associations(clusterName="main")["associations"] == []
    with cloud.refuses("trust policy"):
        cloud.eks.create_pod_identity_association(**account, roleArn=cloud.cluster_role)
    with cloud.refuses("disableSessionTags"):
        cloud.eks.create_pod_identity_association(**account, roleArn=role, policy="{}")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"principalArn": "arn:aws:iam::123456789012:role/platform-admin"}, "already in use"),
        ({"principalArn": "arn:aws:iam::123456789012:role/nobody"}, "Invalid principal"),
        ({"principalArn": "arn:aws:sts::123456789012:assumed-role/platform-admin/me"}, "not that of an IAM role"),
        ({"principalArn": "arn:aws:iam::210987654321:role/nodes", "type": "EC2_LINUX"}, "cluster's account"),
        ({"type": "EC2_LINUX", "username": "me"}, "takes no username"),
        ({"kubernetesGroups": ["system:masters"]}, "cannot start with system:"),
        ({"username": "eks:me"}, "must not start with"),
        ({"username": "me-{{SessionName}}"}, "needs a colon"),
    ],
)
def test_a_wrong_access_entry_is_refused(cloud, main, settings, words):
    with cloud.refuses(words):
        cloud.eks.create_access_entry(**{"clusterName": "main", "principalArn": cloud.cluster_role} | settings)


def test_an_identity_provider_is_recorded_and_takes_tags(cloud, main):
    oidc = {"identityProviderConfigName": "sso", "issuerUrl": "https://sso.invalid", "clientId": "kubernetes"}
    cloud.eks.associate_identity_provider_config(clusterName="main", oidc=oidc, tags={"old": "1"})
    named = {"clusterName": "main", "identityProviderConfig": {"type": "oidc", "name": "sso"}}
    arn = cloud.eks.describe_identity_provider_config(**named)["identityProviderConfig"]["oidc"][
        "identityProviderConfigArn"
    ]
    cloud.eks.tag_resource(resourceArn=arn, tags={"new": "2"})
    cloud.eks.untag_resource(resourceArn=arn, tagKeys=["old"])
    assert cloud.eks.list_tags_for_resource(resourceArn=arn)["tags"] == {"new": "2"}
    cloud.eks.disassociate_identity_provider_config(**named)
    with cloud.refuses("ResourceNotFoundException"):
        cloud.eks.describe_identity_provider_config(**named)


def test_versions_are_listed_by_their_kind_of_support(cloud):
    extended = cloud.eks.describe_cluster_versions(versionStatus="EXTENDED_SUPPORT")["clusterVersions"]
    assert [each["clusterVersion"] for each in extended] == ["1.34", "1.33", "1.32"]


@pytest.mark.parametrize("types", [["m7i.large", "m7i.4xlarge"], ["m7i.4xlarge", "m7i.large"]])
def test_an_on_demand_group_launches_the_first_of_its_types(cloud, main, types):
    cloud.group("main", "ordered", instanceTypes=types)
    nodes = cloud.kube(main)("GET", "/api/v1/nodes?labelSelector=eks.amazonaws.com/nodegroup=ordered").json()["items"]
    cloud.eks.delete_nodegroup(clusterName="main", nodegroupName="ordered")
    assert [node["metadata"]["labels"]["node.kubernetes.io/instance-type"] for node in nodes] == [types[0]] * 2


def test_a_group_must_turn_metadata_tags_off_where_the_account_turns_them_on(cloud, main):
    cloud.ec2.modify_instance_metadata_defaults(InstanceMetadataTags="enabled")
    with cloud.refuses("InvalidRequestException.* is not a valid tag key"):
        cloud.group("main", "tagged")
    template = cloud.template(MetadataOptions={"InstanceMetadataTags": "disabled"})
    assert cloud.group("main", "tagged", launchTemplate=template)["status"] == "ACTIVE"
    cloud.eks.delete_nodegroup(clusterName="main", nodegroupName="tagged")
    cloud.ec2.modify_instance_metadata_defaults(InstanceMetadataTags="no-preference")


def test_a_capability_needs_a_role_that_trusts_it_and_is_one_of_its_type(cloud, main):
    kro = {"clusterName": "main", "type": "KRO", "deletePropagationPolicy": "RETAIN"}
    with cloud.refuses("capabilities.eks.amazonaws.com"):
        cloud.eks.create_capability(**kro, capabilityName="first", roleArn=cloud.cluster_role)
    role = cloud.role("capabilities.eks")
    cloud.eks.create_capability(**kro, capabilityName="first", roleArn=role)
    assert role in cloud.eks.list_access_entries(clusterName="main")["accessEntries"]
    with cloud.refuses("has the KRO capability first"):
        cloud.eks.create_capability(**kro, capabilityName="second", roleArn=role)
    cloud.eks.delete_capability(clusterName="main", capabilityName="first")


def test_a_drivers_startup_taint_keeps_an_add_on_degraded_only_until_the_driver_is_there(cloud, main):
    manager, driver = ({"clusterName": "main", "addonName": name} for name in ("cert-manager", "aws-ebs-csi-driver"))
    cloud.group("main", "storage", taints=[{"key": "ebs.csi.aws.com/agent-not-ready", "effect": "NO_EXECUTE"}])
    values = json.dumps({"nodeSelector": {"eks.amazonaws.com/nodegroup": "storage"}})
    cloud.eks.create_addon(**manager, configurationValues=values)
    assert cloud.eks.describe_addon(**manager)["addon"]["status"] == "DEGRADED"
    cloud.eks.create_addon(**driver)
    assert cloud.eks.describe_addon(**manager)["addon"]["status"] == "ACTIVE"
    for addon in (manager, driver):
        cloud.eks.delete_addon(**addon)
    cloud.eks.delete_nodegroup(clusterName="main", nodegroupName="storage")
