"""Roles with fixed names, what identities and hybrid nodes may do, and what waits for what."""

import json

import pulumi
import pytest

import ekspath
from ekspath.testing import FakeAccount, deploy, review
from tests.stacks import BASE, patched
from tests.unit.cases.parts import IAM, both, fargate, identity, verdict
from tests.unit.cases.roles import FAR_ROLE, OWN_ROLE, bare_identity, cluster_role, nodes
from tests.unit.cases.tuned import deployed

NAMED = both(
    cluster_role(name="plane", path="/eks/"),
    nodes(name="demo-managed-nodes"),
    identity(role={"name": "app"}),
    {"karpenter": True},
)


def errors_and_warnings(deployment):
    return verdict(each for each in deployment.findings if each.severity is not ekspath.Severity.NOTE)


def statements(deployment, name):
    return json.loads(deployment.one("RolePolicy", name).inputs["policy"])["Statement"]


@pytest.fixture(scope="module")
def named():
    return deploy(patched(NAMED))


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({}, []),
        (cluster_role(name=None), ["cluster-replaced controlPlane.role"]),
        (identity(role={"name": "other"}), ["role-replaced identities.app.role"]),
        ({"nodeRoles": {"karpenter": {"name": "other"}}}, ["role-replaced nodeRoles.karpenter"]),
        (
            identity(role={"path": "/teams/"}),
            ["role-name-taken identities.app.role.name", "role-replaced identities.app.role"],
        ),
        (identity(serviceAccount="moved"), ["role-name-taken identities.app.role.name"]),
    ],
)
def test_an_edit_of_a_fixed_name_or_path_is_seen(named, edit, expected):
    edited = review(patched(edit, patched(NAMED)), FakeAccount(resources=named.resources))
    assert errors_and_warnings(edited) == expected


@pytest.mark.parametrize("name", [None, "other"])
def test_a_group_is_replaced_with_its_named_role(named, name):
    edited = review(patched(nodes(name=name), patched(NAMED)), FakeAccount(resources=named.resources))
    (change,) = (each for each in edited.findings if each.code == "group-changes")
    assert change.message.startswith("system will be replaced")


def test_renaming_the_role_of_auto_modes_pools_would_replace_the_cluster():
    account, stack = FakeAccount(), patched({"autoMode": True, "nodeGroups": None})
    deploy(stack, account)
    edited = review(patched({"nodeRoles": {"auto-mode": {"name": "pools"}}}, stack), account)
    assert errors_and_warnings(edited) == ["cluster-replaced nodeRoles.auto-mode"]


def test_writing_down_the_name_that_a_role_has_is_no_edit():
    running = deployed("plain")
    stack = patched(nodes(name=running.one("Role", "eks-managed").outputs["name"]))
    assert errors_and_warnings(review(stack, FakeAccount(resources=running.resources))) == []


def test_a_hybrid_node_may_find_its_entry_and_serve_pod_identity():
    cluster = ["arn:aws:eks:us-east-1:123456789012:cluster/tuned"]
    allowed = {action: each["Resource"] for each in statements(deployed("own"), "hybrid") for action in each["Action"]}
    assert allowed["eks:ListAccessEntries"] == allowed["eks-auth:AssumeRoleForPodIdentity"] == cluster


def test_an_identity_with_a_target_may_only_assume_it_and_without_tags_trusts_the_account():
    stack = deploy(patched(bare_identity(preset="external-dns", targetRoleArn=FAR_ROLE, sessionTags=False)))
    assert statements(stack, "external-dns") == [
        {"Effect": "Allow", "Action": ["sts:AssumeRole", "sts:TagSession"], "Resource": [FAR_ROLE]}
    ]
    (trust,) = json.loads(stack.one("Role", "external-dns").inputs["assumeRolePolicy"])["Statement"]
    assert trust["Condition"] == {"StringEquals": {"aws:SourceAccount": "123456789012"}}


def test_a_service_account_names_a_teams_own_role_and_its_namespace_is_kept():
    stack = deploy(patched(bare_identity(roleArn=OWN_ROLE, method="irsa", createServiceAccount=True)))
    account, annotations = stack.one("ServiceAccount"), {"eks.amazonaws.com/role-arn": OWN_ROLE}
    assert account.inputs["metadata"] == {"name": "app", "namespace": "shop", "annotations": annotations}
    assert stack.waits_for(account, stack.one("Namespace"))
    assert stack.one("Namespace").options["retainOnDelete"]
    assert stack.all("Role", "shop.app") == []
    assert stack.outputs["identities"]["app"]["serviceAccount"]["create"] is False


@pytest.mark.parametrize("method", ["pod-identity", "irsa"])
def test_a_chart_waits_for_the_association_and_the_policies(method):
    def program():
        spec = patched(identity(method=method, statements={"Action": "sns:Publish", "Resource": "*"}))
        values = ekspath.EksCluster("eks", ekspath.ClusterSpec(**spec)).identities["app"].chart_values
        pulumi.CustomResource("test:index:Chart", "chart", {"name": values["serviceAccount"]["name"]})

    stack = deploy(program)
    needed = [each for each in stack.resources if "shop.app" in each.name and each.type.startswith("aws:")]
    assert len(needed) == (4 if method == "pod-identity" else 3)
    assert all(stack.waits_for(stack.one("Chart"), each) for each in needed)
    assert stack.one("Chart").inputs == {"name": "app"}


def test_nothing_is_created_while_the_oidc_provider_is_associated():
    oidc = {"access": {"oidc": {"issuerUrl": "https://login.example.com", "clientId": "kubernetes"}}}
    stack = deploy(patched(both(oidc, fargate("jobs"), {"capabilities": {"kro": True}})))
    later = [*map(stack.one, ("NodeGroup", "FargateProfile", "Capability")), stack.one("Addon", "coredns")]
    assert all(stack.waits_for(each, stack.one("IdentityProviderConfig")) for each in later)


@pytest.fixture
def pauses(monkeypatch):
    """The resources after which each wait comes."""
    seen = []

    def record(*arguments):
        *_, resources, value = arguments
        seen.append({type(each).__name__ for each in resources})
        return value

    monkeypatch.setattr("ekspath.resources.kubernetes.after_admission", record)
    monkeypatch.setattr("ekspath.resources.capabilities.after_propagation", record)
    return seen


def test_only_a_new_entry_with_nothing_after_it_is_waited_for(pauses):
    account, automatic = FakeAccount(), patched({"autoMode": True, "nodeGroups": None})
    deploy(BASE)
    assert pauses == []
    deploy(automatic, account)
    assert pauses == [{"AccessEntry", "AccessPolicyAssociation"}]
    deploy(automatic, account)
    assert len(pauses) == 1
    account.caller = "successor"
    deploy(patched({"access": {"admins": [f"{IAM}:role/successor"]}}, automatic), account)
    assert len(pauses) == 2


def test_a_capability_that_is_added_to_a_running_cluster_waits_once_for_its_role(pauses):
    account = FakeAccount(resources=deployed("plain").resources)
    for _ in range(2):
        deploy(patched({"capabilities": {"kro": True}}), account)
    assert len(pauses) == 1
