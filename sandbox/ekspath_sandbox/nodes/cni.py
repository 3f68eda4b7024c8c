"""The VPC CNI: what it puts in a cluster, and what it needs before a node turns ready."""

import time
from typing import Any

from ekspath_sandbox.cloud import policies
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.documents import Json
from ekspath_sandbox.nodes import network
from ekspath_sandbox.nodes.errors import need
from ekspath_sandbox.state.model import Cluster, Launch, configuration

_GROUP = "crd.k8s.amazonaws.com"
_ENI_CONFIGS = f"/apis/{_GROUP}/v1alpha1/eniconfigs"
_CONFIG_MAP = "/api/v1/namespaces/kube-system/configmaps/amazon-vpc-cni"
_SWITCHES = {"enable-windows-ipam": "enableWindowsIpam", "enable-network-policy-controller": "enableNetworkPolicy"}
_DEFINITION: Json = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "spec": {
        "group": _GROUP,
        "scope": "Cluster",
        "names": {"kind": "ENIConfig", "plural": "eniconfigs", "singular": "eniconfig"},
        "versions": [
            {
                "name": "v1alpha1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
            }
        ],
    },
}


def install(cluster: Cluster, values: Json, *, force: bool) -> None:
    client = cluster.kube.client
    data = {key: values.get(name, "false") for key, name in _SWITCHES.items()}
    client.apply(_CONFIG_MAP, {"apiVersion": "v1", "kind": "ConfigMap", "data": data}, force=force)
    client.apply(f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/eniconfigs.{_GROUP}", _DEFINITION)
    while client.get(_ENI_CONFIGS) is None:
        time.sleep(0.02)
    if (wanted := values.get("eniConfig", {})).get("create"):
        for zone, subnet in wanted.get("subnets", {}).items():
            spec = {"subnet": subnet["id"], "securityGroups": subnet.get("securityGroups", [])}
            client.apply(
                f"{_ENI_CONFIGS}/{zone}", {"apiVersion": f"{_GROUP}/v1alpha1", "kind": "ENIConfig", "spec": spec}
            )


def check(cluster: Cluster, launch: Launch, labels: dict[str, str]) -> None:
    if labels["kubernetes.io/os"] == "windows":
        _check_windows(cluster)
        return
    addon = cluster.software("vpc-cni")
    need(addon is not None, "cni", "the cluster has no CNI")
    # kube-proxy is not needed: EKS sets CLUSTER_ENDPOINT on aws-node, which then calls the API server directly.
    role = _role(cluster, launch, addon or {})
    actions = (
        ["ec2:AssignIpv6Addresses"]
        if cluster.is_ipv6
        else ["ec2:AssignPrivateIpAddresses", "ec2:CreateNetworkInterface"]
    )
    lacking = policies.lacking(role, "ec2:DescribeNetworkInterfaces", *actions)
    need(not lacking, "cni", f"the CNI runs as {role.name}, which lacks {', '.join(lacking)}")

    environment = configuration(addon or {}).get("env", {})
    if environment.get("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG") == "true":
        name = labels.get(environment.get("ENI_CONFIG_LABEL_DEF", "k8s.amazonaws.com/eniConfig"), "default")
        config = cluster.kube.client.get(f"{_ENI_CONFIGS}/{name}") or {}
        subnet = cluster.account.subnet(config.get("spec", {}).get("subnet", ""))
        need(
            subnet and subnet.availability_zone == launch.subnet.availability_zone,
            "cni",
            f"custom networking needs an ENIConfig {name} with a subnet in the node's zone",
        )


def _check_windows(cluster: Cluster) -> None:
    """The control plane hands out the addresses of Windows pods."""
    need(not cluster.is_ipv6, "cni", "Windows nodes do not work in an IPv6 cluster")
    data = (cluster.kube.client.get(_CONFIG_MAP) or {}).get("data", {})
    need(data.get("enable-windows-ipam") == "true", "cni", "enable-windows-ipam is not on in amazon-vpc-cni")
    role = cluster.account.role(cluster.doc["roleArn"])
    need(
        role and not policies.lacking(role, "ec2:AssignPrivateIpAddresses"),
        "cni",
        "the cluster's role lacks AmazonEKSVPCResourceController",
    )


def _role(cluster: Cluster, launch: Launch, addon: Json) -> Any:
    """Pod Identity comes before IRSA, and IRSA before the node's own role."""
    account = cluster.account
    wanted = {"namespace": "kube-system", "serviceAccount": "aws-node"}
    association = next((doc for doc in cluster.associations.values() if wanted.items() <= doc.items()), None)
    has_agent = cluster.software("eks-pod-identity-agent") is not None
    if association and (has_agent or "serviceAccountRoleArn" not in addon):
        need(has_agent, "cni", "the CNI has a Pod Identity association, but the cluster has no agent")
        need(
            not policies.lacking(launch.role, "eks-auth:AssumeRoleForPodIdentity"),
            "cni",
            "the node's role lacks eks-auth:AssumeRoleForPodIdentity",
        )
        network.need_services(cluster, launch, "eks-auth")
        role = account.role(association["roleArn"])
        context = {
            "aws:SourceAccount": ACCOUNT,
            "aws:SourceArn": cluster.doc["arn"],
            "aws:RequestTag/eks-cluster-arn": cluster.doc["arn"],
            "aws:RequestTag/eks-cluster-name": cluster.name,
            "aws:RequestTag/kubernetes-namespace": "kube-system",
            "aws:RequestTag/kubernetes-service-account": "aws-node",
        }
        need(
            role and policies.trusts(role, "pods.eks.amazonaws.com", context=context),
            "cni",
            "its role does not trust it",
        )
        return role
    if "serviceAccountRoleArn" not in addon:
        return launch.role
    issuer = cluster.doc["identity"]["oidc"]["issuer"].removeprefix("https://")
    provider = f"arn:{account.partition}:iam::{ACCOUNT}:oidc-provider/{issuer}"
    need(provider in account.iam.open_id_providers, "cni", "IAM has no OIDC provider for the cluster's issuer")
    network.need_services(cluster, launch, "sts")
    role = account.role(addon["serviceAccountRoleArn"])
    claims = {f"{issuer}:sub": "system:serviceaccount:kube-system:aws-node", f"{issuer}:aud": "sts.amazonaws.com"}
    need(
        role and policies.trusts(role, provider, "sts:AssumeRoleWithWebIdentity", claims),
        "cni",
        f"{addon['serviceAccountRoleArn']} does not trust the service account aws-node",
    )
    return role
