"""Pod Identity associations."""

import secrets
import time

from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks import roles
from ekspath_sandbox.eks.calls import Call, operation
from ekspath_sandbox.eks.errors import IN_USE, INVALID_REQUEST, found, require

_SETTINGS = ("roleArn", "disableSessionTags", "targetRoleArn", "policy")
_SUMMARY = ("clusterName", "namespace", "serviceAccount", "associationArn", "associationId", "ownerArn")


@operation
def create_pod_identity_association(call: Call) -> Json:
    fields = call.pick("serviceAccount", *_SETTINGS)
    check(call, call["namespace"], fields)
    return {"association": _add(call, call["namespace"], fields)}


@operation
def describe_pod_identity_association(call: Call) -> Json:
    return {"association": _association(call)}


@operation
def list_pod_identity_associations(call: Call) -> Json:
    wanted = call.pick("namespace", "serviceAccount")
    matching = [doc for doc in call.cluster.associations.values() if wanted.items() <= doc.items()]
    return {"associations": [{key: doc[key] for key in _SUMMARY if key in doc} for doc in matching]}


@operation
def update_pod_identity_association(call: Call) -> Json:
    doc = _unowned(call)
    _check_role(call, doc | call.pick(*_SETTINGS))
    doc.update(call.pick(*_SETTINGS), modifiedAt=time.time())
    for cleared in [key for key in _SETTINGS if doc.get(key) == ""]:
        del doc[cleared]
    return {"association": doc}


@operation
def delete_pod_identity_association(call: Call) -> Json:
    return {"association": call.cluster.associations.pop(_unowned(call)["associationId"])}


def check(call: Call, namespace: str, fields: Json, owner: str = "") -> None:
    """Whether an association can be made. An add-on, as `owner`, may replace its own."""
    _check_role(call, fields)
    for doc in call.running_cluster.associations.values():
        same = (doc["namespace"], doc["serviceAccount"]) == (namespace, fields["serviceAccount"])
        require(not same or doc.get("ownerArn") == owner, f"Association already exists: {doc['associationId']}", IN_USE)


def replace_owned(call: Call, addon: Json, wanted: list[Json]) -> None:
    cluster, owner = call.cluster, addon["addonArn"]
    cluster.associations = {key: doc for key, doc in cluster.associations.items() if doc.get("ownerArn") != owner}
    made = [_add(call, addon["namespaceConfig"]["namespace"], fields | {"ownerArn": owner}) for fields in wanted]
    addon["podIdentityAssociations"] = [doc["associationArn"] for doc in made]


def _check_role(call: Call, fields: Json) -> None:
    tagging = [] if fields.get("disableSessionTags") else ["sts:TagSession"]
    roles.service_role(call.account, fields["roleArn"], "pods.eks.amazonaws.com", *tagging)
    require(not (tagging and fields.get("policy")), "A policy needs disableSessionTags.")


def _add(call: Call, namespace: str, fields: Json) -> Json:
    cluster, identifier = call.cluster, f"a-{secrets.token_hex(9)[:17]}"
    doc = cluster.associations[identifier] = call.new_resource() | {
        "namespace": namespace,
        "associationId": identifier,
        "associationArn": call.account.arn("podidentityassociation", cluster.name, identifier),
        "externalId": "/".join(
            (call.account.region, call.caller.account, cluster.name, namespace, fields["serviceAccount"])
        ),
        "disableSessionTags": False,
        **fields,
    }
    return doc


def _association(call: Call) -> Json:
    return found(call.cluster.associations.get(call["associationId"]), "association", call["associationId"])


def _unowned(call: Call) -> Json:
    doc = _association(call)
    require("ownerArn" not in doc, "The association belongs to an add-on, and changes only with it.", INVALID_REQUEST)
    return doc
