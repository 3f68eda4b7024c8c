"""The components in a team's own program: alone, with Outputs, with a provider, with secrets and with pulumi-eks."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pulumi
import pulumi_aws as aws
import pytest

import ekspath
from ekspath import ClusterSpec, EksCluster
from ekspath.testing import FakeAccount, deploy
from tests.stacks import ADMIN, BASE, patched
from tests.unit.cases.parts import IAM, A, B, E, both, network, verdict

NETWORK = {"zones": [A, B], "egress": "single-nat"}
PLANE = {key: BASE[key] for key in ("name", "version", "endpoint", "access")}
GROUP = {"instanceTypes": ["m7i.large"]}


def small(*changes):
    return ClusterSpec.model_validate(patched(both(network(**NETWORK), *changes)))


@pytest.fixture(scope="module")
def composed():
    def program():
        provider = aws.Provider("platform", region="us-east-1", profile="platform")
        vpc = ekspath.Network("net", ekspath.NetworkSpec(**NETWORK), pulumi.ResourceOptions(providers=[provider]))
        plane = ekspath.ControlPlane("plane", ekspath.ControlPlaneSpec(**PLANE), vpc)
        role = ekspath.NodeRole("nodes", ekspath.NodeRoleSpec(ssm=True), plane)
        ekspath.AwsAuth("auth", plane, [role])
        groups = [
            ekspath.NodeGroup(kind, ekspath.NodeGroupSpec(kind=kind, instance_types=["m7i.large"]), plane, role).group
            for kind in ("managed", "self-managed")
        ]
        ekspath.Addons("addons", plane, groups)
        ekspath.WorkloadIdentity("till", ekspath.IdentitySpec(namespace="shop", policies=["ReadOnlyAccess"]), plane)

    return deploy(program)


def test_a_network_alone_needs_no_cluster():
    stack = deploy(lambda: ekspath.Network("net", ekspath.NetworkSpec(**NETWORK), tags={"team": "net"}))
    assert {each.type.partition("/")[0] for each in stack.resources} == {"aws:ec2", "ekspath:index:Network"}
    assert (stack.one("Vpc").inputs["tags"]["team"], stack.findings) == ("net", [])


def test_the_components_compose_into_a_cluster_in_the_same_order(composed):
    role = composed.one("Role", "nodes").outputs["arn"]
    assert composed.findings == []
    assert composed.one("NodeGroup").inputs["nodeRoleArn"] == role
    assert role in composed.one("ConfigMap").inputs["data"]["mapRoles"]
    assert composed.one("PodIdentityAssociation").inputs["serviceAccount"] == "till"
    for group in (composed.one("NodeGroup"), composed.one("Group")):
        first = [composed.one("ConfigMap"), composed.one("AccessEntry", "nodes"), composed.one("Addon", "vpc-cni")]
        assert all(composed.waits_for(group, each) for each in [*first, composed.one("NatGateway")])
        assert composed.waits_for(composed.one("Addon", "coredns"), group)


def test_one_provider_looks_up_deploys_and_signs_in_to_kubernetes(composed):
    used = [each.options.get("provider", "") for each in composed.resources if each.type.startswith("aws:")]
    used += [lookup.provider for lookup in composed.lookups]
    assert {reference.rpartition("::")[0] for reference in used} == {composed.one("pulumi:providers:aws").urn}
    (user,) = json.loads(composed.one("pulumi:providers:kubernetes").inputs["kubeconfig"])["users"]
    assert user["user"]["exec"]["args"][-2:] == ["--profile", "platform"]


def test_a_network_alone_is_checked_before_it_declares_anything():
    stack = deploy(lambda: ekspath.Network("net", ekspath.NetworkSpec(zones=[A, E])), refusal_ok=True)
    assert (stack.resources, stack.codes) == ([], {"zone-unsupported"})


def test_each_component_alone_refuses_its_own_mistakes():
    refusals = []

    def refused(make):
        with pytest.raises(ekspath.RefusedError) as refusal:
            make()
        refusals.extend(verdict(refusal.value.findings))

    def program():
        vpc = ekspath.Network("net", ekspath.NetworkSpec(**NETWORK))
        refused(lambda: ekspath.ControlPlane("bad", ekspath.ControlPlaneSpec(**PLANE | {"version": "1.31"}), vpc))
        plane = ekspath.ControlPlane(
            "plane", ekspath.ControlPlaneSpec(**patched({"access": {"mode": "API"}}, PLANE)), vpc
        )
        role = ekspath.NodeRole("nodes", ekspath.NodeRoleSpec(), plane)
        refused(lambda: ekspath.NodeRole("bad", ekspath.NodeRoleSpec(arn=f"{IAM}:user/ann"), plane))
        refused(lambda: ekspath.AwsAuth("bad", plane))
        refused(lambda: ekspath.NodeGroup("bad", ekspath.NodeGroupSpec(**GROUP, disk=1), plane, role))
        refused(lambda: ekspath.NodeGroup("bad", ekspath.NodeGroupSpec(**GROUP, os="windows-2022"), plane, role))
        refused(lambda: ekspath.WorkloadIdentity("bad", ekspath.IdentitySpec(policies=["ReadOnlyAccess"]), plane))

    assert [each.urn for each in deploy(program).resources if each.name.startswith("bad")] == []
    assert refusals == [
        "version-unsupported version",
        "role-invalid nodeRoles.bad",
        "access-mode-mismatch access.mode",
        "disk-too-small nodeGroups.bad.disk.size",
        "group-alone nodeGroups.bad",
        "service-account-invalid identities.bad.namespace",
    ]


def with_outputs(name):
    """A program that grants access to a role, and attaches a policy, of its own."""

    def program():
        role, policy = aws.iam.Role("ci", assume_role_policy="{}"), aws.iam.Policy("data", policy="{}")
        admins = {"access": {"admins": [ADMIN, {"arn": role.arn, "name": name}]}}
        EksCluster("eks", small(admins, {"nodeRoles": {"managed": {"policies": [{"arn": policy.arn, "name": name}]}}}))

    return program


def test_a_first_preview_names_the_resources_of_arns_that_are_not_known_yet():
    stack = deploy(with_outputs("mine"), preview=True)
    named = {each.type.rpartition(":")[2] for each in stack.resources if "mine-" in each.name}
    assert named == {"AccessEntry", "AccessPolicyAssociation", "RolePolicyAttachment"}


def test_an_arn_that_is_an_output_needs_a_name():
    assert verdict(deploy(with_outputs(None), preview=True, refusal_ok=True).findings) == [
        "policy-invalid nodeRoles.managed.policies.0",
        "principal-invalid access.admins.1",
    ]


def test_the_providers_keys_are_secret_in_the_kubeconfig():
    stack = deploy(small(), config={"aws:accessKey": "id", "aws:secretKey": "hunter3"})
    holders = [(each, key) for each in stack.resources for key, value in each.inputs.items() if "hunter" in str(value)]
    # One is the Kubernetes provider's, and one the clean-up's.
    assert [(key, key in each.secret_inputs) for each, key in holders] == [("kubeconfig", True)] * 2
    assert "hunter" not in json.dumps(stack.outputs)


def alone(*make_groups, network=NETWORK, plane=None, account=None):
    """Groups by hand. Each of `make_groups` is a group's name, its role's name and its options."""

    def program():
        vpc = ekspath.Network("net", ekspath.NetworkSpec(**network))
        control_plane = ekspath.ControlPlane("plane", ekspath.ControlPlaneSpec(**PLANE | (plane or {})), vpc)
        for name, role_name, options in make_groups:
            role = ekspath.NodeRole(role_name, ekspath.NodeRoleSpec(ssm=True), control_plane)
            ekspath.NodeGroup(name, ekspath.NodeGroupSpec(**GROUP | options), control_plane, role)

    return deploy(program, account, refusal_ok=True)


def test_a_windows_group_alone_needs_a_control_plane_that_is_set_up_for_it():
    windows = ("win", "nodes-windows", {"os": "windows-2022"})
    (finding,) = alone(windows).findings
    assert (finding.code, finding.dotted_path) == ("group-alone", "nodeGroups.win.os")

    stack = alone(windows, plane=eval(f"dict({finding.fix.split('`')[1]})"))
    assert stack.findings == []
    assert json.loads(stack.one("Addon", "vpc-cni").inputs["configurationValues"]) == {"enableWindowsIpam": "true"}
    assert any("AmazonEKSVPCResourceController" in each.name for each in stack.all("RolePolicyAttachment"))


def test_a_part_alone_says_what_the_network_before_it_lacks():
    public = ("edge", "nodes", {"subnets": "public"})
    assert verdict(alone(public).findings) == ["group-alone nodeGroups.edge.subnets"]
    assert alone(public, network=NETWORK | {"public_ips": True}).findings == []
    (finding,) = alone(("web", "nodes", {}), network=NETWORK | {"egress": "endpoints"}).findings
    assert (finding.code, "ssm and ssmmessages" in finding.message) == ("endpoints-missing", True)


def test_a_group_alone_is_guarded_as_one_in_a_whole_cluster_is():
    account = FakeAccount()
    alone(("web", "nodes", {}), ("own", "others", {"kind": "self-managed"}), account=account)
    edited = alone(("web", "nodes", {"disk": 80}), ("own", "moved", {"kind": "self-managed"}), account=account)
    found = [each for each in verdict(edited.findings) if not each.startswith("addon-newer")]
    assert found == ["group-changes nodeGroups.own", "group-changes nodeGroups.web"]
    assert edited.drained == ["own"]


def test_aws_auth_leaves_the_roles_that_it_is_given_as_they_are():
    def program():
        vpc = ekspath.Network("net", ekspath.NetworkSpec(**NETWORK))
        plane = ekspath.ControlPlane("plane", ekspath.ControlPlaneSpec(**PLANE), vpc)
        role = ekspath.NodeRole("nodes", ekspath.NodeRoleSpec(), plane)
        before = [*role.ready], set(vars(role))
        ekspath.AwsAuth("auth", plane, [role])
        assert (role.ready, set(vars(role))) == before

    assert deploy(program).one("ConfigMap")


@pytest.fixture(scope="module")
def with_stock_groups():
    import pulumi_eks as eks

    def program():
        roles = {"nodeRoles": {"stock": {}, "theirs": {"arn": f"{IAM}:role/theirs"}}}
        cluster = EksCluster("eks", small(roles))
        role, core = cluster.node_roles["stock"], cluster.core_data()
        eks.ManagedNodeGroup("managed", cluster=core, node_role=role.role)
        eks.NodeGroupV2("self-managed", cluster=core, instance_profile=role.profile)
        return {"nodeRoles": [each.arn for each in core.instance_roles]}

    return deploy(program)


@pytest.mark.parametrize("kind", ["eks:index:ManagedNodeGroup", "eks:index:NodeGroupV2"])
def test_a_stock_group_gets_what_its_source_reads_and_waits_as_ours_do(with_stock_groups, kind):
    stack = with_stock_groups
    group = stack.one(kind)
    core = group.inputs["cluster"]
    assert core["cluster"]["urn"] == stack.one("Cluster").urn
    assert core["eksNodeAccess"]["urn"] == stack.one("ConfigMap").urn
    assert core["nodeGroupOptions"] == {}, "it reads into this without looking whether it is there"
    assert core["vpcId"] == stack.one("Vpc").outputs["id"]
    private = sorted(each.outputs["id"] for each in stack.all("Subnet") if "private" in each.name)
    assert core["subnetIds"] == core["privateSubnetIds"] == private
    first = [stack.one("AccessEntry", "stock"), stack.one("Addon", "vpc-cni"), *stack.all("Route")]
    assert all(stack.waits_for(group, each) for each in first)


def test_the_roles_that_pulumi_eks_takes_as_admitted_are_in_aws_auth(with_stock_groups):
    roles = with_stock_groups.outputs["nodeRoles"]
    assert {f"{IAM}:role/theirs", with_stock_groups.one("Role", "stock").outputs["arn"]} < set(roles)
    assert all(f"rolearn: {arn}\n" in with_stock_groups.one("ConfigMap").inputs["data"]["mapRoles"] for arn in roles)


def test_no_module_that_a_cluster_loads_imports_pulumi_eks():
    imported_at_once = re.compile(r"^(?:import|from) (pulumi_eks|ekspath\.resources\.interop)\b", re.MULTILINE)
    sources = Path(ekspath.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if imported_at_once.search(path.read_text(encoding="utf-8"))] == [
        "interop.py"
    ]


def test_importing_the_library_changes_nothing_in_the_process():
    probe = """
import atexit, gc, sys
import pulumi, pulumi_aws

def process():
    runtime = [vars(module) for name, module in sorted(sys.modules.items()) if name in loaded]
    return gc.get_threshold(), atexit._ncallbacks(), [each.get("log") for each in runtime]

loaded = {name for name in sys.modules if name.startswith("pulumi.runtime")}
before = process()
from ekspath import EksCluster, read_stack, tune_process
assert process() == before
tune_process()
assert gc.get_threshold() != before[0]
"""
    subprocess.run([sys.executable, "-c", probe], check=True)
