"""OIDC identity provider configs. They are recorded only: the issuer is never called, so its tokens admit nobody."""

import uuid

from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks.calls import Call, operation
from ekspath_sandbox.eks.errors import IN_USE, found, require


@operation
def associate_identity_provider_config(call: Call) -> Json:
    cluster, oidc = call.running_cluster, call["oidc"]
    name = oidc["identityProviderConfigName"]
    require(not cluster.identity_providers, "The cluster already has an OIDC identity provider.", IN_USE)
    require(oidc["issuerUrl"].startswith("https://"), "The issuer URL must begin with https://.")
    for key in ("usernamePrefix", "groupsPrefix"):
        require("system:" not in oidc.get(key, ""), f"{key} cannot contain system:")
    arn = call.account.arn("identityproviderconfig", cluster.name, "oidc", name, str(uuid.uuid4()))
    doc = call.new_resource() | oidc | {"identityProviderConfigArn": arn, "status": "CREATING"}
    kind = "AssociateIdentityProviderConfig"
    answer = call.update(cluster.doc, kind, "cluster-update", lambda: doc.update(status="ACTIVE"))
    cluster.identity_providers[name] = doc
    return answer | {"tags": doc["tags"]}


@operation
def describe_identity_provider_config(call: Call) -> Json:
    return {"identityProviderConfig": {"oidc": _config(call)}}


@operation
def list_identity_provider_configs(call: Call) -> Json:
    return {"identityProviderConfigs": [{"type": "oidc", "name": name} for name in call.cluster.identity_providers]}


@operation
def disassociate_identity_provider_config(call: Call) -> Json:
    cluster, doc = call.cluster, _config(call)
    kind = "DisassociateIdentityProviderConfig"
    answer = call.update(cluster.doc, kind, "cluster-update", cluster.identity_providers.clear)
    doc["status"] = "DELETING"
    return answer


def _config(call: Call) -> Json:
    name = call["identityProviderConfig"]["name"]
    return found(call.cluster.identity_providers.get(name), "identity provider config", name)
