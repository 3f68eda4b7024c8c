"""EKS Capabilities. They are recorded, and their roles get access; no controller runs."""

import secrets
import time
import uuid

from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks import entries, roles
from ekspath_sandbox.eks.calls import Call, operation
from ekspath_sandbox.eks.errors import IN_USE, INVALID_REQUEST, found, require

_SUMMARY = ("capabilityName", "arn", "type", "status", "version", "createdAt", "modifiedAt")
_POLICIES = {"ACK": "AmazonEKSACKPolicy", "ARGOCD": "AmazonEKSArgoCDClusterPolicy", "KRO": "AmazonEKSKROPolicy"}


@operation
def create_capability(call: Call) -> Json:
    cluster, name, kind = call.running_cluster, call["capabilityName"], call["type"]
    require(cluster.access.uses_entries, "A capability needs access entries.", INVALID_REQUEST)
    for other in cluster.capabilities.values():
        taken = other["capabilityName"] == name or other["type"] == kind
        require(not taken, f"The cluster has the {other['type']} capability {other['capabilityName']}.", IN_USE)
    _check_role(call)
    configuration = call.get("configuration", {})
    require(
        ("argoCd" in configuration) == (kind == "ARGOCD"), "Argo CD, and no other type, needs configuration.argoCd."
    )
    if kind == "ARGOCD":
        configuration = {"argoCd": _new_argo_cd(call, configuration["argoCd"])}
    doc = cluster.capabilities[name] = call.new_resource() | {
        "arn": call.account.arn("capability", cluster.name, kind.lower(), name, str(uuid.uuid4())),
        "status": "CREATING",
        "version": "1.0.0-eks-1",
        "configuration": configuration,
        "health": {"issues": []},
        **call.pick("capabilityName", "type", "roleArn", "deletePropagationPolicy"),
    }
    entries.admit_capability(cluster, doc["roleArn"], _POLICIES[kind])
    call.later("addon", lambda: doc.update(status="ACTIVE"))
    return {"capability": doc}


@operation
def describe_capability(call: Call) -> Json:
    return {"capability": _capability(call)}


@operation
def list_capabilities(call: Call) -> Json:
    return {"capabilities": [{key: doc[key] for key in _SUMMARY} for doc in call.cluster.capabilities.values()]}


@operation
def update_capability(call: Call) -> Json:
    doc, given = _capability(call), call.get("configuration", {})
    if "roleArn" in call.parameters:
        _check_role(call)
    require("argoCd" not in given or doc["type"] == "ARGOCD", "Only Argo CD takes configuration.argoCd.")

    def change() -> None:
        doc.update(call.pick("roleArn", "deletePropagationPolicy"), modifiedAt=time.time())
        entries.admit_capability(call.cluster, doc["roleArn"], _POLICIES[doc["type"]])
        if "argoCd" in given:
            _update_argo_cd(doc["configuration"]["argoCd"], given["argoCd"])
        if "ack" in given:
            doc["configuration"].setdefault("ack", {}).update(given["ack"])

    return call.update(doc, "CapabilityUpdate", "addon", change)


@operation
def delete_capability(call: Call) -> Json:
    cluster, doc = call.cluster, _capability(call)
    require(doc["status"] != "CREATING", "The capability is still being created.", IN_USE)
    if doc["status"] != "DELETING":
        doc["status"] = "DELETING"
        call.later("addon", lambda: cluster.capabilities.pop(doc["capabilityName"]))
    return {"capability": doc}


def _capability(call: Call) -> Json:
    return found(call.cluster.capabilities.get(call["capabilityName"]), "capability", call["capabilityName"])


def _check_role(call: Call) -> None:
    roles.service_role(call.account, call["roleArn"], "capabilities.eks.amazonaws.com", "sts:TagSession")


def _new_argo_cd(call: Call, given: Json) -> Json:
    account, instance = call.account, given["awsIdc"]["idcInstanceArn"].rpartition("/")[2]
    application = f"arn:{account.partition}:sso::{ACCOUNT}:application/{instance}/apl-{secrets.token_hex(8)}"
    return {
        "namespace": "argocd",
        "serverUrl": f"https://{secrets.token_hex(16)}.eks-capabilities.{account.region}.{account.domain}",
        **given,
        "awsIdc": {"idcRegion": account.region, "idcManagedApplicationArn": application} | given["awsIdc"],
    }


def _update_argo_cd(argo_cd: Json, given: Json) -> None:
    edits = given.get("rbacRoleMappings", {})
    by_role = {each["role"]: each["identities"] for each in argo_cd.pop("rbacRoleMappings", [])}
    for each in edits.get("removeRoleMappings", []):
        by_role[each["role"]] = [who for who in by_role.get(each["role"], []) if who not in each["identities"]]
    by_role |= {each["role"]: each["identities"] for each in edits.get("addOrUpdateRoleMappings", [])}
    if mappings := [{"role": role, "identities": identities} for role, identities in by_role.items() if identities]:
        argo_cd["rbacRoleMappings"] = mappings
    if "networkAccess" in given:
        argo_cd["networkAccess"] = given["networkAccess"]
