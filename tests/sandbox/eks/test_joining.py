"""Each rule of joining, on one deployment of the raw program in joining/. The last tests fix some of its mistakes."""

import json
from pathlib import Path

import pytest

WRONG = {
    "unclosed-mime": ("user-data", "MIME"),
    "misspelt-field": ("user-data", "spec.kublet"),
    "broken-toml": ("user-data", "not valid for bottlerocket"),
    "unquoted-toml-key": ("user-data", "quoted keys"),
    "no-powershell-block": ("user-data", "<powershell>"),
    "other-endpoint": ("cluster", "apiServerEndpoint"),
    "other-authority": ("cluster", "certificateAuthority"),
    "vpc-range": ("cluster", "cidr"),
    "no-service-range": ("cluster", "cidr"),
    "arm-type": ("image", "does not boot on m7g.large"),
    "newer-kubelet": ("image", "version skew"),
    "foreign-key": ("launch", "InvalidKMSKey"),
    "key-without-encryption": ("launch", "Encrypted"),
    "reserved-label": ("labels", "node-role.kubernetes.io/worker"),
    "eks-spelt-taint": ("taints", "NO_SCHEDULE"),
    "unknown-flag": ("kubelet", "--image-gc-lo-threshold"),
    "other-tag": ("tag", "kubernetes.io/cluster/joining"),
    "isolated": ("network", "no way out"),
    "managed-isolated": ("network", "no way out"),
    "no-public-address": ("network", "no way out"),
    "default-security-group": ("security-group", "port 443"),
    "no-pull": ("role", "ecr:BatchGetImage"),
    "unlisted": ("access", "does not admit"),
    "person": ("access", "not this node"),
    "windows-as-linux": ("access", "not this node"),
    "no-cni": ("cni", "ec2:AssignPrivateIpAddresses"),
}


@pytest.fixture(scope="module")
def deployment(sandbox):
    key = sandbox.client("kms").create_key()["KeyMetadata"]["Arn"]
    stack = sandbox.project(Path(__file__).parent / "joining").stack("test", {"joining:key": key})
    return stack.up("--continue-on-error", "--parallel=64", check=False)


@pytest.fixture(scope="module")
def failures(sandbox, deployment):
    return failures_now(sandbox)


@pytest.fixture(scope="module")
def cluster(sandbox, deployment):
    return sandbox.client("eks").describe_cluster(name="joining")["cluster"]


def failures_now(sandbox):
    return {each["group"]: each for each in sandbox.control.join_failures()}


@pytest.mark.parametrize("group", WRONG)
def test_a_wrong_group_fails_its_rule(failures, group):
    rule, words = WRONG[group]
    assert failures[group]["rule"] == rule
    assert words in failures[group]["reason"]


def test_the_right_groups_join_although_the_cluster_has_no_kube_proxy(sandbox, failures):
    assert "kube-proxy" not in sandbox.client("eks").list_addons(clusterName="joining")["addons"]
    assert failures.keys() == WRONG.keys()


def test_a_managed_group_whose_nodes_cannot_join_fails_the_deployment(sandbox, deployment):
    assert deployment.exit_code
    assert "NodeCreationFailure" in deployment.output
    assert (
        sandbox.client("eks").describe_addon(clusterName="joining", addonName="coredns")["addon"]["status"] == "ACTIVE"
    )


def test_kubectl_shows_the_nodes_that_registered(sandbox, cluster):
    sandbox.run("aws", "eks", "update-kubeconfig", "--name", "joining")
    nodes = json.loads(sandbox.run("kubectl", "get", "nodes", "-o", "json").stdout)["items"]
    assert sorted(node["status"]["conditions"][0]["status"] for node in nodes) == ["False", *["True"] * 5]
    (public,) = [node for node in nodes if node["metadata"]["labels"]["topology.kubernetes.io/zone"] == "us-east-1a"]
    assert public["metadata"]["labels"]["team"] == "red"
    assert public["spec"]["taints"] == [{"key": "gpu", "value": "yes", "effect": "NoSchedule"}]
    assert public["status"]["nodeInfo"]["kubeletVersion"].startswith("v1.36.")


def test_vpc_endpoints_are_a_way_out_once_all_are_there(sandbox, cluster, failures):
    ec2, vpc = sandbox.client("ec2"), cluster["resourcesVpcConfig"]
    in_vpc = [{"Name": "vpc-id", "Values": [vpc["vpcId"]]}]
    tables = [table["RouteTableId"] for table in ec2.describe_route_tables(Filters=in_vpc)["RouteTables"]]
    for service in ("ec2", "ecr.api", "ecr.dkr"):
        ec2.create_vpc_endpoint(
            VpcId=vpc["vpcId"],
            ServiceName=f"com.amazonaws.us-east-1.{service}",
            VpcEndpointType="Interface",
            PrivateDnsEnabled=True,
            SubnetIds=vpc["subnetIds"],
            SecurityGroupIds=[vpc["clusterSecurityGroupId"]],
        )
    assert "no way out to s3" in failures_now(sandbox)["isolated"]["reason"]
    ec2.create_vpc_endpoint(VpcId=vpc["vpcId"], ServiceName="com.amazonaws.us-east-1.s3", RouteTableIds=tables)
    assert "isolated" not in failures_now(sandbox)


def test_the_cni_gets_its_permissions_by_irsa_or_pod_identity(sandbox, cluster, failures):
    eks, iam = sandbox.client("eks"), sandbox.client("iam")
    issuer = cluster["identity"]["oidc"]["issuer"]
    host = issuer.removeprefix("https://")

    def cni_role(name, **statement):
        trust = json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})
        arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        iam.attach_role_policy(RoleName=name, PolicyArn="arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy")
        return arn

    def irsa_role(account):
        return cni_role(
            account,
            Principal={"Federated": f"arn:aws:iam::123456789012:oidc-provider/{host}"},
            Action="sts:AssumeRoleWithWebIdentity",
            Condition={"StringEquals": {f"{host}:sub": f"system:serviceaccount:kube-system:{account}"}},
        )

    def problem():
        return failures_now(sandbox).get("no-cni", {}).get("reason")

    addon = {"clusterName": "joining", "addonName": "vpc-cni"}
    eks.update_addon(**addon, serviceAccountRoleArn=irsa_role("someone-else"))
    assert "no OIDC provider" in problem()
    iam.create_open_id_connect_provider(Url=issuer, ClientIDList=["sts.amazonaws.com"], ThumbprintList=["0" * 40])
    assert "does not trust the service account" in problem()
    pods = cni_role(
        "pods", Principal={"Service": "pods.eks.amazonaws.com"}, Action=["sts:AssumeRole", "sts:TagSession"]
    )
    eks.update_addon(**addon, podIdentityAssociations=[{"serviceAccount": "aws-node", "roleArn": pods}])
    assert "does not trust the service account" in problem()
    eks.create_addon(clusterName="joining", addonName="eks-pod-identity-agent")
    assert problem() is None

    eks.update_addon(**addon, serviceAccountRoleArn=irsa_role("aws-node"), podIdentityAssociations=[])
    scaling = sandbox.client("autoscaling")
    scaling.update_auto_scaling_group(AutoScalingGroupName="no-cni", MinSize=2, MaxSize=2)
    assert problem() is None
    eks.delete_addon(**addon)
    scaling.update_auto_scaling_group(AutoScalingGroupName="no-cni", MinSize=3, MaxSize=3)
    assert problem() == "the cluster has no CNI"
