"""Access entries and their policies, and the access that EKS itself gives to nodes and to a cluster's creator."""

import re
import time
import uuid

from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks.calls import Call, operation
from ekspath_sandbox.eks.errors import IN_USE, INVALID_REQUEST, found, require, valid
from ekspath_sandbox.kube import aws_auth
from ekspath_sandbox.kube.access import Entry
from ekspath_sandbox.state.model import Cluster

_NODE = ("system:bootstrappers", "system:nodes")
_NODE_TYPES: dict[str, tuple[str, tuple[str, ...]]] = {
    "EC2_LINUX": ("system:node:{{EC2PrivateDNSName}}", _NODE),
    "EC2_WINDOWS": ("system:node:{{EC2PrivateDNSName}}", (*_NODE, "eks:kube-proxy-windows")),
    "FARGATE_LINUX": ("system:node:{{SessionName}}", (*_NODE, "system:node-proxier")),
    "EC2": ("system:node:{{SessionName}}", ("system:nodes",)),
    "HYBRID_LINUX": ("system:node:{{SessionName}}", _NODE),
    "HYPERPOD_LINUX": ("system:node:hyperpod-{{SessionName}}", _NODE),
}
_POLICIES = (
    "AmazonEKSACKPolicy",
    "AmazonEKSAdminPolicy",
    "AmazonEKSAdminViewPolicy",
    "AmazonEKSArgoCDClusterPolicy",
    "AmazonEKSAutoNodePolicy",
    "AmazonEKSClusterAdminPolicy",
    "AmazonEKSEditPolicy",
    "AmazonEKSHybridPolicy",
    "AmazonEKSKROPolicy",
    "AmazonEKSSecretReaderPolicy",
    "AmazonEKSViewPolicy",
)
_PRINCIPAL = re.compile(r"arn:(?P<partition>[\w-]+):iam::(?P<account>\d{12}):(?P<kind>role|user)/(.+/)?(?P<name>[^/]+)")
_RESERVED = ("system:", "eks:", "aws:", "amazon:", "iam:")


@operation
def create_access_entry(call: Call) -> Json:
    cluster, arn, kind = _cluster(call), call["principalArn"], call.get("type", "STANDARD")
    parts = valid(_PRINCIPAL.fullmatch(arn), f"The principalArn {arn} is not that of an IAM role or user.")
    require(parts["partition"] == call.account.partition, f"The principalArn {arn} is in another partition.")
    require("/aws-service-role/" not in arn, "A service-linked role cannot have an access entry.")
    require(parts["account"] != ACCOUNT or call.account.principal(arn), f"Invalid principal: IAM has no {arn}.")
    require(kind == "STANDARD" or kind in _NODE_TYPES, f"The type {kind} is not valid.")
    require(
        kind == "STANDARD" or (parts["account"], parts["kind"]) == (ACCOUNT, "role"),
        f"An entry of type {kind} takes only a role in the cluster's account.",
    )
    require(
        arn not in cluster.access.entries,
        "The specified access entry resource is already in use on this cluster.",
        IN_USE,
    )
    identity = _kubernetes_identity(call, kind)
    doc = _add(cluster, arn, kind).doc
    doc.update(identity, tags=call.get("tags", {}))
    return {"accessEntry": doc}


@operation
def describe_access_entry(call: Call) -> Json:
    return {"accessEntry": _entry(call).doc}


@operation
def update_access_entry(call: Call) -> Json:
    doc = _entry(call).doc
    require(doc["type"] == "STANDARD", f"An entry of type {doc['type']} cannot be updated.")
    doc.update(_kubernetes_identity(call, doc["type"]), modifiedAt=time.time())
    return {"accessEntry": doc}


@operation
def delete_access_entry(call: Call) -> Json:
    del call.cluster.access.entries[_entry(call).doc["principalArn"]]
    return {}


@operation
def list_access_entries(call: Call) -> Json:
    policy, entries = call.get("associatedPolicyArn"), _cluster(call).access.entries
    return {"accessEntries": sorted(arn for arn, entry in entries.items() if not policy or policy in entry.policies)}


@operation
def list_access_policies(call: Call) -> Json:
    return {"accessPolicies": [{"name": name, "arn": _policy_arn(call.account.partition, name)} for name in _POLICIES]}


@operation
def associate_access_policy(call: Call) -> Json:
    entry, arn, scope = _entry(call), call["policyArn"], call["accessScope"]
    found(arn if arn in [_policy_arn(call.account.partition, name) for name in _POLICIES] else None, "policy", arn)
    require(entry.doc["type"] in ("STANDARD", "EC2"), f"An entry of type {entry.doc['type']} takes no access policy.")
    require(
        "type" in scope and (scope["type"] == "namespace") == bool(scope.get("namespaces")),
        "A scope of type namespace needs namespaces, and one of type cluster takes none.",
    )
    return {"associatedAccessPolicy": _associate(entry, arn, scope), **call.pick("clusterName", "principalArn")}


@operation
def list_associated_access_policies(call: Call) -> Json:
    return {"associatedAccessPolicies": [*_entry(call).policies.values()], **call.pick("clusterName", "principalArn")}


@operation
def disassociate_access_policy(call: Call) -> Json:
    found(_entry(call).policies.pop(call["policyArn"], None), "policy association", call["policyArn"])
    return {}


def admit_creator(cluster: Cluster) -> None:
    creator = cluster.access.creator
    entry = _add(cluster, creator.principal_arn, "STANDARD")
    entry.unique_id = creator.unique_id
    _associate(entry, _policy_arn(cluster.account.partition, "AmazonEKSClusterAdminPolicy"), {"type": "cluster"})


def admit_auto_mode(cluster: Cluster) -> None:
    role = cluster.doc.get("computeConfig", {}).get("nodeRoleArn")
    if role and role not in cluster.access.entries:
        policy = _policy_arn(cluster.account.partition, "AmazonEKSAutoNodePolicy")
        _associate(_add(cluster, role, "EC2"), policy, {"type": "cluster"})


def admit_capability(cluster: Cluster, role_arn: str, policy: str) -> None:
    entry = cluster.access.entries.get(role_arn) or _add(cluster, role_arn, "STANDARD")
    _associate(entry, _policy_arn(cluster.account.partition, policy), {"type": "cluster"})


def admit_nodes(cluster: Cluster, role_arn: str, kind: str) -> None:
    """What EKS does for a new managed group or Fargate profile. It reuses an entry or a mapping that is there."""
    if cluster.access.uses_entries and role_arn not in cluster.access.entries:
        _add(cluster, role_arn, kind)
    if cluster.access.uses_aws_auth:
        aws_auth.add_role(cluster.kube.client, role_arn, *_NODE_TYPES[kind])


def release_nodes(cluster: Cluster, role_arn: str) -> None:
    """After a role's last managed group, its mapping goes, whoever else uses it. Its entry stays."""
    if cluster.access.uses_aws_auth and role_arn not in _managed_roles(cluster):
        aws_auth.remove_role(cluster.kube.client, role_arn)


def move_to(cluster: Cluster, mode: str) -> None:
    """On leaving CONFIG_MAP, EKS makes entries for the creator, managed groups and Fargate, and for nobody else."""
    if not cluster.access.uses_entries and mode != "CONFIG_MAP":
        admit_creator(cluster)
        for role_arn, kind in _managed_roles(cluster).items():
            _add(cluster, role_arn, kind)
    cluster.access.mode = mode


def node_type(ami_type: str) -> str:
    return "EC2_WINDOWS" if ami_type.startswith("WINDOWS") else "EC2_LINUX"


def _managed_roles(cluster: Cluster) -> dict[str, str]:
    roles = {group.doc["nodeRole"]: node_type(group.doc["amiType"]) for group in cluster.groups.values()}
    return roles | {profile["podExecutionRoleArn"]: "FARGATE_LINUX" for profile in cluster.profiles.values()}


def _cluster(call: Call) -> Cluster:
    require(
        call.cluster.access.uses_entries,
        "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
        INVALID_REQUEST,
    )
    return call.cluster


def _entry(call: Call) -> Entry:
    return found(_cluster(call).access.entries.get(call["principalArn"]), "access entry", call["principalArn"])


def _kubernetes_identity(call: Call, kind: str) -> Json:
    username, groups = call.get("username", ""), call.get("kubernetesGroups", [])
    if kind != "STANDARD":
        require(not username and not groups, f"An entry of type {kind} takes no username or Kubernetes groups.")
        return {}
    require(not username.startswith(_RESERVED), f"The username must not start with any of {', '.join(_RESERVED)}")
    require(not re.match(r"[^:]*\{\{SessionName", username), "The username needs a colon before {{SessionName}}.")
    require(not any(group.startswith("system:") for group in groups), "A Kubernetes group cannot start with system:")
    return call.pick("kubernetesGroups") | ({"username": username} if username else {})


def _add(cluster: Cluster, arn: str, kind: str) -> Entry:
    parts = valid(_PRINCIPAL.fullmatch(arn), f"{arn} is not the ARN of a role or user.")
    session = f"arn:{parts['partition']}:sts::{parts['account']}:assumed-role/{parts['name']}/{{{{SessionName}}}}"
    username, groups = _NODE_TYPES.get(kind, (session if parts["kind"] == "role" else arn, ()))
    path = parts["kind"], parts["account"], parts["name"], str(uuid.uuid4())
    doc = {
        "clusterName": cluster.name,
        "principalArn": arn,
        "accessEntryArn": cluster.account.arn("access-entry", cluster.name, *path),
        "type": kind,
        "username": username,
        "kubernetesGroups": list(groups),
        "createdAt": time.time(),
        "modifiedAt": time.time(),
        "tags": {},
    }
    principal = cluster.account.principal(arn)
    entry = cluster.access.entries[arn] = Entry(doc, principal.id if principal else None)
    return entry


def _associate(entry: Entry, arn: str, scope: Json) -> Json:
    times = {"associatedAt": time.time(), "modifiedAt": time.time()}
    entry.policies[arn] = {"policyArn": arn, "accessScope": {"namespaces": []} | scope, **times}
    return entry.policies[arn]


def _policy_arn(partition: str, name: str) -> str:
    return f"arn:{partition}:eks::aws:cluster-access-policy/{name}"
