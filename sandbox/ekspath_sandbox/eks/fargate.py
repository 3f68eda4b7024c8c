"""Fargate profiles."""

import uuid

from ekspath_sandbox.cloud import quotas
from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks import cluster_rules, entries, roles
from ekspath_sandbox.eks.calls import Call, operation
from ekspath_sandbox.eks.errors import IN_USE, OVER_LIMIT, found, require
from ekspath_sandbox.nodes import network
from ekspath_sandbox.state.model import Cluster


@operation
def create_fargate_profile(call: Call) -> Json:
    cluster, name, role = call.running_cluster, call["fargateProfileName"], call["podExecutionRoleArn"]
    require(not name.startswith("eks-"), "The Fargate profile name starts with the reserved prefix: 'eks-'.")
    require(name not in cluster.profiles, f"A Fargate Profile already exists with the name {name}.", IN_USE)
    require(len(cluster.profiles) < quotas.value("eks", "L-33415657"), "The quota of profiles is used up.", OVER_LIMIT)
    _require_none_deleting(cluster)
    selectors, subnets = call.get("selectors", []), call.get("subnets") or cluster.vpc["subnetIds"]
    require(1 <= len(selectors) <= 5, "A Fargate profile takes 1 to 5 selectors.")
    for selector in selectors:
        require(selector.get("namespace"), "A selector needs a namespace.")
        require(len(selector.get("labels", {})) <= 5, "A selector takes at most 5 labels.")
    for subnet in cluster_rules.subnets(call.account, subnets, cluster.vpc["vpcId"]):
        require(not network.is_public(call.account, subnet), f"Subnet {subnet.id} is not a private subnet.")
    roles.service_role(call.account, role, "eks-fargate-pods.amazonaws.com")
    require(all(group.doc["nodeRole"] != role for group in cluster.groups.values()), f"{role} is a node group's role.")

    doc = cluster.profiles[name] = call.new_resource() | {
        "fargateProfileName": name,
        "fargateProfileArn": call.account.arn("fargateprofile", cluster.name, name, str(uuid.uuid4())),
        "podExecutionRoleArn": role,
        "subnets": subnets,
        "selectors": selectors,
        "status": "CREATING",
        "health": {"issues": []},
    }
    entries.admit_nodes(cluster, role, "FARGATE_LINUX")
    call.later("fargate", lambda: doc.update(status="ACTIVE"))
    return {"fargateProfile": doc}


@operation
def describe_fargate_profile(call: Call) -> Json:
    return {"fargateProfile": _profile(call)}


@operation
def list_fargate_profiles(call: Call) -> Json:
    return {"fargateProfileNames": sorted(call.cluster.profiles)}


@operation
def delete_fargate_profile(call: Call) -> Json:
    cluster, doc = call.cluster, _profile(call)
    _require_none_deleting(cluster)
    require(doc["status"] != "CREATING", "The Fargate profile is still being created.", IN_USE)
    doc["status"] = "DELETING"
    call.later("fargate", lambda: cluster.profiles.pop(doc["fargateProfileName"]))
    return {"fargateProfile": doc}


def _profile(call: Call) -> Json:
    return found(call.cluster.profiles.get(call["fargateProfileName"]), "Fargate Profile", call["fargateProfileName"])


def _require_none_deleting(cluster: Cluster) -> None:
    for name, doc in cluster.profiles.items():
        require(doc["status"] != "DELETING", f"The Fargate profile {name} is being deleted.", IN_USE)
