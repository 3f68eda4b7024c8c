"""Raw pulumi-aws. Each group has one instance, and each wrong group differs from a right one in one thing."""

import base64
import json

import pulumi
import pulumi_aws as aws

VERSION, SERVICE_RANGE = "1.36", "172.21.0.0/16"
AL2023 = "/aws/service/eks/optimized-ami/{}/amazon-linux-2023/x86_64/standard/recommended/image_id"
IMAGES = {
    name: aws.ssm.get_parameter_output(name=path).insecure_value
    for name, path in {
        "al2023": AL2023.format(VERSION),
        "newer": AL2023.format("1.37"),
        "bottlerocket": f"/aws/service/bottlerocket/aws-k8s-{VERSION}/x86_64/latest/image_id",
        "windows": f"/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-{VERSION}/image_id",
    }.items()
}
NODE_CONFIG = """MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="part"

--part
Content-Type: application/node.eks.aws

apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: joining
    apiServerEndpoint: {0}
    certificateAuthority: {1}
    cidr: 172.21.0.0/16
  kubelet:
    flags: ["--node-labels=team=red", "--register-with-taints=gpu=yes:NoSchedule", "--image-gc-low-threshold=50"]
--part--
"""
TOML = """[settings.kubernetes]
cluster-name = "joining"
api-server = "{0}"
cluster-certificate = "{1}"
[settings.kubernetes.node-labels]
"example.com/os" = "bottlerocket"
"""
POWERSHELL = """<powershell>
& "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1" -EKSClusterName 'joining' -APIServerEndpoint '{0}' `
  -Base64ClusterCA '{1}' -ServiceCIDR '172.21.0.0/16' -KubeletExtraArgs '--node-labels=team=blue'
</powershell>
"""
USER_DATA = {"al2023": NODE_CONFIG, "newer": NODE_CONFIG, "bottlerocket": TOML, "windows": POWERSHELL}


def role(name, service, *policies):
    trust = {"Effect": "Allow", "Principal": {"Service": f"{service}.amazonaws.com"}, "Action": "sts:AssumeRole"}
    return aws.iam.Role(
        name,
        assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}),
        managed_policy_arns=[f"arn:aws:iam::aws:policy/{policy}" for policy in policies],
    )


def after(*resources):
    return pulumi.ResourceOptions(depends_on=list(resources))


def subnet(name, index, zone, **route):
    made = aws.ec2.Subnet(name, vpc_id=vpc.id, cidr_block=f"10.0.{index}.0/24", availability_zone=f"us-east-1{zone}")
    routes = [{"cidr_block": "0.0.0.0/0", **route}] if route else []
    table = aws.ec2.RouteTable(name, vpc_id=vpc.id, routes=routes)
    return aws.ec2.RouteTableAssociation(name, subnet_id=made.id, route_table_id=table.id).subnet_id


vpc = aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16", enable_dns_hostnames=True)
public = subnet("public", 0, "a", gateway_id=aws.ec2.InternetGateway("gateway", vpc_id=vpc.id).id)
nat = aws.ec2.NatGateway("nat", subnet_id=public, allocation_id=aws.ec2.Eip("nat").id)
private = subnet("private", 1, "b", nat_gateway_id=nat.id)
isolated = subnet("isolated", 2, "c")

cluster = aws.eks.Cluster(
    "cluster",
    name="joining",
    version=VERSION,
    role_arn=role("cluster", "eks", "AmazonEKSClusterPolicy", "AmazonEKSVPCResourceController").arn,
    vpc_config={"subnet_ids": [public, isolated], "endpoint_private_access": True, "endpoint_public_access": False},
    kubernetes_network_config={"service_ipv4_cidr": SERVICE_RANGE},
    access_config={"authentication_mode": "API", "bootstrap_cluster_creator_admin_permissions": True},
    bootstrap_self_managed_addons=False,
)
cni = aws.eks.Addon(
    "cni", cluster_name=cluster.name, addon_name="vpc-cni", configuration_values='{"enableWindowsIpam": "true"}'
)

WORKER, PULL, CNI = "AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"
profiles, entries = {}, []
for name, (entry_type, *policies) in {
    "linux": ("EC2_LINUX", WORKER, PULL, CNI),
    "windows": ("EC2_WINDOWS", WORKER, PULL),
    "unlisted": (None, WORKER, PULL, CNI),
    "person": ("STANDARD", WORKER, PULL, CNI),
    "no-pull": ("EC2_LINUX", WORKER, CNI),
    "no-cni": ("EC2_LINUX", WORKER, PULL),
}.items():
    node_role = role(name, "ec2", *policies)
    profiles[name] = aws.iam.InstanceProfile(name, role=node_role.name).arn
    if entry_type:
        entries.append(
            aws.eks.AccessEntry(name, cluster_name=cluster.name, principal_arn=node_role.arn, type=entry_type)
        )


def group(name, os="al2023", edit=("", ""), *, profile="linux", place=private, address=False, tag="joining", **more):
    text = pulumi.Output.format(USER_DATA[os].replace(*edit), cluster.endpoint, cluster.certificate_authority.data)
    groups = more.pop("groups", [cluster.vpc_config.cluster_security_group_id])
    template = aws.ec2.LaunchTemplate(
        name,
        image_id=IMAGES[os],
        iam_instance_profile={"arn": profiles[profile]},
        network_interfaces=[{"security_groups": groups, "associate_public_ip_address": json.dumps(address)}],
        user_data=text.apply(lambda text: base64.b64encode(text.encode()).decode()),
        **{"instance_type": "m7i.large"} | more,
    )
    aws.autoscaling.Group(
        name,
        name=name,
        min_size=1,
        max_size=1,
        vpc_zone_identifiers=[place],
        launch_template={"id": template.id, "version": "1"},
        tags=[{"key": f"kubernetes.io/cluster/{tag}", "value": "owned", "propagate_at_launch": True}],
        wait_for_capacity_timeout="0",
        opts=after(cni, *entries),
    )


group("right-al2023")
group("right-bottlerocket", "bottlerocket")
group("right-windows", "windows", profile="windows")
group("right-public", place=public, address=True)

group("unclosed-mime", edit=("--part--", ""))
group("misspelt-field", edit=("kubelet:", "kublet:"))
group("broken-toml", "bottlerocket", ('"joining"', "joining"))
group("unquoted-toml-key", "bottlerocket", ('"example.com/os"', "example.os"))
group("no-powershell-block", "windows", ("</powershell>", ""), profile="windows")
group("other-endpoint", edit=("{0}", "https://other.invalid"))
group("other-authority", "bottlerocket", ("{1}", "b3RoZXI="))
group("vpc-range", edit=(SERVICE_RANGE, "10.0.0.0/16"))
group("no-service-range", "windows", (f"-ServiceCIDR '{SERVICE_RANGE}'", ""), profile="windows")
group("arm-type", instance_type="m7g.large")
group("newer-kubelet", "newer")
disk = {"kms_key_id": pulumi.Config().require("key")}
group("foreign-key", block_device_mappings=[{"device_name": "/dev/xvda", "ebs": disk | {"encrypted": "true"}}])
group("key-without-encryption", block_device_mappings=[{"device_name": "/dev/xvda", "ebs": disk}])
group("reserved-label", edit=("team=red", "node-role.kubernetes.io/worker=yes"))
group("eks-spelt-taint", edit=("NoSchedule", "NO_SCHEDULE"))
group("unknown-flag", edit=("--image-gc-low", "--image-gc-lo"))
group("other-tag", tag="other")
group("isolated", place=isolated)
group("no-public-address", place=public)
group("default-security-group", groups=[vpc.default_security_group_id])
group("no-pull", profile="no-pull")
group("unlisted", profile="unlisted")
group("person", profile="person")
group("windows-as-linux", "windows")
group("no-cni", profile="no-cni")

managed_role = role("managed", "ec2", WORKER, PULL, CNI)
managed = {
    name: aws.eks.NodeGroup(
        name,
        cluster_name=cluster.name,
        node_group_name=name,
        node_role_arn=managed_role.arn,
        subnet_ids=[place],
        scaling_config={"min_size": 1, "max_size": 1, "desired_size": 1},
        opts=after(cni),
    )
    for name, place in {"right-managed": private, "managed-isolated": isolated}.items()
}
aws.eks.Addon("dns", cluster_name=cluster.name, addon_name="coredns", opts=after(managed["right-managed"]))
