"""What holds for every stack: its URNs, its order, its defaults and its partition."""

import json
import re
from functools import cache
from itertools import pairwise

import pytest

from ekspath.testing import FakeAccount, deploy
from tests.stacks import ROOT, patched
from tests.unit.cases.parts import both, fargate, network, offline, system, verdict
from tests.unit.cases.tuned import deployed

SAMPLES = {path.stem.removeprefix("Pulumi."): path for path in sorted((ROOT / "stacks").glob("Pulumi.*.yaml"))}


@cache
def sample(name):
    return deploy(SAMPLES[name])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_stack_keeps_its_urns(name, snapshot):
    """A URN that changes is a resource that is replaced under everyone who has deployed it."""
    urns = sorted(each.urn.removeprefix("urn:pulumi:test::ekspath::") for each in sample(name).resources)
    snapshot(f"urns/{name}.txt", "".join(f"{urn}\n" for urn in urns))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_destroy_meets_the_guard_before_any_other_resource(name):
    deployment = sample(name)
    guard = deployment.one("ekspath:index:DeletionGuard")
    in_the_cloud = [each for each in deployment.resources if not each.type.startswith("ekspath:")]
    assert [each.urn for each in in_the_cloud if not deployment.waits_for(guard, each)] == []
    protected = {each.type.rpartition(":")[2] for each in deployment.resources if each.options.get("protect")}
    expected = {"DeletionGuard", "Cluster", *("Vpc" for _ in deployment.all("Vpc"))}
    assert protected == (expected if deployment.one("Cluster").inputs["deletionProtection"] else set())


def assert_in_order(deployment, *steps):
    for earlier, later in pairwise(steps):
        assert earlier
        assert later
        early = [(b.name, a.name) for a in earlier for b in later if not deployment.waits_for(b, a)]
        assert early == []


def test_one_chain_runs_from_iam_to_the_last_add_on():
    stack = deployed("plain")
    first_addons = [each for each in stack.all("Addon") if not each.name.endswith("coredns")]
    policies = [each for each in stack.all("RolePolicyAttachment") if each.name.startswith("eks.")]
    assert_in_order(
        stack,
        [*policies, *stack.all("RolePolicy"), *stack.all("LogGroup")],
        stack.all("Cluster"),
        [*stack.all("AccessEntry"), *stack.all("AccessPolicyAssociation"), *first_addons],
        stack.all("NodeGroup"),
        stack.all("Addon", "coredns"),
    )


def test_nodes_wait_for_their_routes_and_the_control_plane_does_not():
    stack = deployed("plain")
    routes = [each for each in stack.all("Route") if "private" in each.name]
    assert_in_order(stack, [*routes, *stack.all("VpcEndpoint"), *stack.all("ConfigMap")], stack.all("NodeGroup"))
    assert not any(stack.waits_for(stack.one("Cluster"), gateway) for gateway in stack.all("NatGateway"))


def test_every_sort_of_node_comes_after_aws_auth_and_before_the_later_add_ons():
    stack = deployed("own")
    groups = [*stack.all("NodeGroup"), *stack.all("Group")]
    later = [*stack.all("Addon", "coredns"), *stack.all("Addon", "ebs-csi-driver")]
    assert_in_order(stack, stack.all("ConfigMap"), [*groups, *stack.all("FargateProfile")], later)
    assert_in_order(stack, stack.all("Addon", "vpc-cni"), stack.all("pulumi:providers:kubernetes"))
    assert_in_order(stack, stack.all("ENIConfig"), groups)


def test_the_smallest_stack_is_safe():
    stack = deployed("plain")
    cluster, template = stack.one("Cluster").inputs, stack.one("LaunchTemplate").inputs
    assert cluster["vpcConfig"]["endpointPrivateAccess"]
    assert cluster["deletionProtection"]
    assert not cluster["accessConfig"]["bootstrapClusterCreatorAdminPermissions"]
    assert stack.one("Key").inputs["enableKeyRotation"]
    assert template["metadataOptions"] == {
        "httpEndpoint": "enabled",
        "httpTokens": "required",
        "httpPutResponseHopLimit": 1,
        "instanceMetadataTags": "disabled",
    }
    assert [disk["ebs"]["encrypted"] for disk in template["blockDeviceMappings"]] == ["true"]
    assert not any(subnet.inputs["mapPublicIpOnLaunch"] for subnet in stack.all("Subnet"))


def test_a_managed_group_and_its_template_leave_out_what_eks_forbids_in_each():
    stack = deployed("own")
    assert not {"diskSize", "remoteAccess", "nodeGroupName"} & stack.one("NodeGroup").inputs.keys()
    forbidden = {"iamInstanceProfile", "imageId", "instanceMarketOptions", "instanceType", "name"}
    assert not forbidden & stack.one("LaunchTemplate", "system").inputs.keys()
    assert (
        stack.outputs["clusterSecurityGroupId"] in stack.one("LaunchTemplate", "system").inputs["vpcSecurityGroupIds"]
    )


def test_a_fargate_profiles_name_does_not_start_as_those_of_eks_do():
    assert not deployed("own").one("FargateProfile").outputs["name"].startswith("eks-")


def test_nothing_in_a_borrowed_vpc_is_made_or_tagged():
    kinds = {each.type for each in deployed("borrowed").resources if each.type.startswith("aws:ec2/")}
    assert kinds == {"aws:ec2/launchTemplate:LaunchTemplate", "aws:ec2/securityGroup:SecurityGroup"}


def test_a_stack_with_nothing_inside_the_cluster_has_no_kubernetes_provider():
    assert [each.type for each in sample("private").resources if "kubernetes" in each.type] == []


def elsewhere(region, partition):
    return both(
        network(zones=[f"{region}a", f"{region}b"], egress="endpoints", flowLogs=True),
        {"access": {"admins": [f"arn:{partition}:iam::123456789012:role/platform-admin"]}},
        {"addons": {"aws-ebs-csi-driver": True}, "karpenter": True, "permissionsBoundary": "PowerUserAccess"},
        {"identities": {"balancers": {"preset": "aws-load-balancer-controller", "method": "irsa"}}},
        system(kind="self-managed"),
        fargate("jobs") if partition == "aws-cn" else {},
    )


@pytest.mark.parametrize(
    ("region", "partition", "ec2", "ecr"),
    [
        ("us-gov-west-1", "aws-us-gov", "ec2.amazonaws.com", "com.amazonaws.us-gov-west-1.ecr.api"),
        ("cn-northwest-1", "aws-cn", "ec2.amazonaws.com.cn", "cn.com.amazonaws.cn-northwest-1.ecr.api"),
    ],
)
def test_another_partition_gets_only_its_own_arns_principals_and_endpoints(region, partition, ec2, ecr):
    stack = deploy(patched(elsewhere(region, partition)), FakeAccount(region=region))
    everything = json.dumps([[each.inputs for each in stack.resources], stack.outputs])
    assert set(re.findall(r"arn:([a-z-]+):", everything)) == {partition}
    assert "us-east-1" not in everything
    assert f'"Service":"{ec2}"' in stack.one("Role", "self-managed").inputs["assumeRolePolicy"]
    assert stack.one("VpcEndpoint", "ecr.api").inputs["serviceName"] == ecr


def test_china_has_no_ipv6_clusters():
    change = both(elsewhere("cn-north-1", "aws-cn"), network(ipFamily="ipv6"))
    assert verdict(offline(change, "cn-north-1")) == ["feature-unavailable network.ipFamily"]


def test_numbers_and_booleans_reach_the_cni_as_the_text_that_its_schema_wants():
    given = {"env": {"WARM_IP_TARGET": 2}, "nodeAgent": {"enabled": True, "enablePolicyEventLogs": True}}
    stack = deploy(patched({"addons": {"vpc-cni": {"config": given}}}))
    assert json.loads(stack.one("Addon", "vpc-cni").inputs["configurationValues"]) == {
        "env": {"WARM_IP_TARGET": "2"},
        "nodeAgent": {"enabled": True, "enablePolicyEventLogs": "true"},
    }


def test_a_group_in_one_zone_is_seen_as_that_when_the_network_mixes_names_and_ids():
    change = both(network(zones=["us-east-1a", "use1-az2", "use1-az4"]), system(zones=["us-east-1a"], efa=True))
    assert verdict(offline(change)) == []
