"""The real provider's view of the EKS API: what it wrote reads back unchanged, can be edited, and goes away."""

import pytest

PROGRAM = """
import pulumi
import pulumi_aws as aws

config = pulumi.Config()
given, later = config.require_object("given"), config.require_bool("later")
version, tags = ("1.36", {"stage": "later"}) if later else ("1.35", {"stage": "first", "gone": "soon"})
cluster = aws.eks.Cluster(
    "cluster",
    version=version,
    role_arn=given["cluster"],
    vpc_config={
        "subnet_ids": given["subnets"],
        "endpoint_private_access": True,
        "endpoint_public_access": later,
        "public_access_cidrs": ["203.0.113.0/24"] if later else None,
    },
    access_config={"authentication_mode": "API" if later else "API_AND_CONFIG_MAP"},
    bootstrap_self_managed_addons=False,
    compute_config={"enabled": True, "node_pools": ["system"], "node_role_arn": given["auto"]},
    storage_config={"block_storage": {"enabled": True}},
    kubernetes_network_config={"elastic_load_balancing": {"enabled": True}},
    remote_network_config={"remote_node_networks": {"cidrs": ["192.168.0.0/24"]}},
    enabled_cluster_log_types=["audit"] if later else ["api"],
    zonal_shift_config={"enabled": later},
    upgrade_policy={"support_type": "STANDARD" if later else "EXTENDED"},
    control_plane_scaling_config={"tier": "tier-xl" if later else "standard"},
    deletion_protection=not later,
    tags=tags,
    # The provider idles for 20 to 80 seconds around the deletion of a cluster.
    opts=pulumi.ResourceOptions(retain_on_delete=True),
)
inside = {"cluster_name": cluster.name, "tags": tags}
identities = [{"service_account": "aws-node", "role_arn": given["pods"]}]
addons = [
    aws.eks.Addon(
        name,
        addon_name=name,
        addon_version=aws.eks.get_addon_version_output(addon_name=name, kubernetes_version=version).version,
        pod_identity_associations=identities if name == "vpc-cni" else [],
        **inside,
    )
    for name in ("vpc-cni", "kube-proxy", "eks-pod-identity-agent", "metrics-server")
]
aws.eks.NodeGroup(
    "group",
    version=cluster.version,
    node_role_arn=given["nodes"],
    subnet_ids=given["subnets"],
    ami_type="BOTTLEROCKET_ARM_64",
    capacity_type="SPOT",
    instance_types=["m7g.large", "m6g.large"],
    scaling_config={"min_size": 1, "max_size": 3, "desired_size": 2 if later else 1},
    labels=tags,
    taints=[{"key": "stage", "value": tags["stage"], "effect": "NO_SCHEDULE"}],
    update_config={"max_unavailable_percentage": 50} if later else {"max_unavailable": 1},
    node_repair_config={"enabled": later},
    opts=pulumi.ResourceOptions(depends_on=addons),
    **inside,
)
entry = aws.eks.AccessEntry("entry", principal_arn=given["pods"], kubernetes_groups=[] if later else ["team"], **inside)
aws.eks.AccessPolicyAssociation(
    "policy",
    cluster_name=cluster.name,
    principal_arn=entry.principal_arn,
    policy_arn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy",
    access_scope={"type": "namespace", "namespaces": ["team"]},
)
aws.eks.PodIdentityAssociation(
    "pods",
    namespace="team",
    service_account="app",
    role_arn=given["pods"],
    target_role_arn=f"arn:aws:iam::210987654321:role/{tags['stage']}",
    disable_session_tags=later,
    **inside,
)
mapping = {"role": "VIEWER" if later else "ADMIN", "identities": [{"id": "team", "type": "SSO_GROUP"}]}
argo_cd = {"aws_idc": {"idc_instance_arn": "arn:aws:sso:::instance/ssoins-1"}, "rbac_role_mappings": [mapping]}
for kind, configuration in {"KRO": None, "ARGOCD": {"argo_cd": argo_cd}}.items():
    aws.eks.Capability(
        kind,
        capability_name=kind.lower(),
        type=kind,
        role_arn=given["capabilities"],
        delete_propagation_policy="RETAIN",
        configuration=configuration,
        **inside,
    )
aws.eks.FargateProfile(
    "fargate",
    pod_execution_role_arn=given["fargate"],
    subnet_ids=[given["private"]],
    selectors=[{"namespace": "batch"}],
    **inside,
)
aws.eks.IdentityProviderConfig(
    "sso",
    oidc={"identity_provider_config_name": "sso", "client_id": "kubernetes", "issuer_url": "https://sso.invalid"},
    **inside,
)
"""


@pytest.fixture(scope="module")
def given(cloud):
    return {
        "subnets": cloud.subnets,
        "private": cloud.subnet["c"],
        "cluster": cloud.cluster_role,
        "nodes": cloud.node_role(),
        "auto": cloud.role("ec2"),
        "pods": cloud.role("pods.eks", "AmazonEKS_CNI_Policy"),
        "capabilities": cloud.role("capabilities.eks"),
        "fargate": cloud.role("eks-fargate-pods"),
    }


def test_every_kind_of_resource_is_created_edited_and_destroyed_without_drift(sandbox, program, given):
    before = sandbox.control.inventory()
    project = sandbox.project(program(PROGRAM))
    for later in (False, True):
        stack = project.stack("test", {"raw:given": given, "raw:later": later})
        assert not any("replace" in step.op for step in stack.up().steps)
        stack.preview("--refresh", "--expect-no-changes")
    assert sandbox.control.join_failures() == []
    eks = sandbox.client("eks")
    (name,) = eks.list_clusters()["clusters"]
    assert {each["type"] for each in eks.list_capabilities(clusterName=name)["capabilities"]} == {"ARGOCD", "KRO"}
    stack.destroy()
    eks.delete_cluster(name=name)
    (left,) = set(sandbox.control.inventory()) - set(before)
    assert left.startswith("logs log-group /aws/eks/")
