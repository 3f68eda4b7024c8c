"""The add-ons of a cluster."""

import time
import uuid

import jsonschema
import yaml

from ekspath_sandbox.cloud import pace
from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks import addon_catalog, pod_identity
from ekspath_sandbox.eks.addon_catalog import OFFERS
from ekspath_sandbox.eks.calls import Call, operation
from ekspath_sandbox.eks.errors import IN_USE, EksError, UpdateFailedError, found, require, valid
from ekspath_sandbox.eks.progress import Progress, wait
from ekspath_sandbox.kube.client import KubeError
from ekspath_sandbox.nodes import cni, scheduling, workloads
from ekspath_sandbox.state.model import Cluster, configuration


@operation
def create_addon(call: Call) -> Json:
    cluster, name = call.running_cluster, call["addonName"]
    offer = valid(OFFERS.get(name), f"Addon {name} specified is not supported in {cluster.version} kubernetes version")
    require(name not in cluster.addons, "Addon already exists.", IN_USE)
    default = addon_catalog.default_version(name, cluster.version)
    doc: Json = call.new_resource() | {
        "addonName": name,
        "addonArn": call.account.arn("addon", cluster.name, name, str(uuid.uuid4())),
        "addonVersion": default,
        "status": "CREATING",
        "health": {"issues": []},
        "namespaceConfig": {"namespace": offer.namespace} | call.get("namespaceConfig", {}),
    }
    doc |= _settings(call, doc)
    _associate(call, doc)
    cluster.addons[name] = doc

    def install() -> None:
        if doc["status"] != "CREATING":
            return
        differs = doc["addonVersion"] != default or doc.get("configurationValues")
        try:
            if cluster.software(name) is not None and differs and not _overwrites(call):
                raise UpdateFailedError("ConfigurationConflict", "Conflicts found with the self-managed copy.")
            _install(call, doc)
        except UpdateFailedError as error:
            doc.update(status="CREATE_FAILED", health={"issues": [{"code": error.code, "message": str(error)}]})
        else:
            doc["status"] = "ACTIVE"

    call.later("addon", install)
    return {"addon": doc}


@operation
def describe_addon(call: Call) -> Json:
    settle(call.cluster)  # Pods come and go with no call to AWS.
    return {"addon": _addon(call)}


@operation
def list_addons(call: Call) -> Json:
    return {"addons": sorted(call.cluster.addons)}


@operation
def update_addon(call: Call) -> Json:
    doc = _addon(call)
    fields = _settings(call, doc)

    def change() -> Progress:
        _install(call, doc | fields)
        doc.update(fields, modifiedAt=time.time())
        _associate(call, doc)
        if call.cluster.kube.pods:
            yield from wait(lambda: not _problem(call.cluster, doc), pace.patience("addon"))
        if problem := _problem(call.cluster, doc):
            raise UpdateFailedError("InsufficientNumberOfReplicas", problem)

    return call.update(doc, "AddonUpdate", "addon", change)


@operation
def delete_addon(call: Call) -> Json:
    cluster, doc = call.cluster, _addon(call)

    def remove() -> None:
        del cluster.addons[doc["addonName"]]
        pod_identity.replace_owned(call, doc, [])
        if call.get("preserve"):
            cluster.preserved[doc["addonName"]] = doc
        else:
            workloads.uninstall(cluster, doc["addonName"], _namespace(doc))

    if doc["status"] != "DELETING":
        doc["status"] = "DELETING"
        call.later("addon", remove)
    return {"addon": doc}


def settle(cluster: Cluster) -> None:
    for doc in cluster.addons.values():
        if doc["status"] in ("ACTIVE", "DEGRADED"):
            problem = _problem(cluster, doc)
            issues = [{"code": "InsufficientNumberOfReplicas", "message": problem}] if problem else []
            doc.update(status="DEGRADED" if problem else "ACTIVE", health={"issues": issues})


def _addon(call: Call) -> Json:
    return found(call.cluster.addons.get(call["addonName"]), "addon", call["addonName"])


def _settings(call: Call, doc: Json) -> Json:
    name, fields = doc["addonName"], call.pick("addonVersion", "serviceAccountRoleArn", "configurationValues")
    require(
        call.cluster.version in addon_catalog.releases(name).get((doc | fields)["addonVersion"], {}),
        f"Addon version specified is not supported in {call.cluster.version} kubernetes version",
    )
    try:
        jsonschema.validate(yaml.safe_load(fields.get("configurationValues", "")) or {}, OFFERS[name].schema)
    except (yaml.YAMLError, jsonschema.ValidationError) as error:
        reason = str(error).splitlines()[0]
        raise EksError(f"ConfigurationValue provided in request is not supported: {reason}") from error
    for association in call.get("podIdentityAssociations", []):
        require(
            association["serviceAccount"] == OFFERS[name].service_account,
            f"The add-on {name} has no service account {association['serviceAccount']} that takes a role.",
        )
        pod_identity.check(call, _namespace(doc), association, owner=doc["addonArn"])
    return fields


def _associate(call: Call, doc: Json) -> None:
    if "podIdentityAssociations" in call.parameters:
        pod_identity.replace_owned(call, doc, call["podIdentityAssociations"])


def _overwrites(call: Call) -> bool:
    return bool(call.get("resolveConflicts") == "OVERWRITE")


def _install(call: Call, doc: Json) -> None:
    try:
        workloads.install(call.cluster, doc["addonName"], _namespace(doc), configuration(doc))
    except KubeError as error:
        raise UpdateFailedError("AdmissionRequestDenied", f"Kubernetes refused the add-on: {error}") from error
    if doc["addonName"] != "vpc-cni":
        return
    try:
        cni.install(call.cluster, configuration(doc), force=_overwrites(call))
    except KubeError as error:
        if error.status != 409:
            raise
        if call.get("resolveConflicts") != "PRESERVE":
            raise UpdateFailedError(
                "ConfigurationConflict", f"Conflicts found when trying to apply: {error}"
            ) from error


def _problem(cluster: Cluster, doc: Json) -> str | None:
    name, namespace = doc["addonName"], _namespace(doc)
    labels = OFFERS[name].labels
    if labels is None or scheduling.runs_without_nodes(cluster, namespace, labels):
        return None
    if cluster.kube.pods:
        shortage = workloads.shortage(cluster, name, namespace)
        return shortage and f"The add-on is unhealthy because {shortage}."
    values = configuration(doc)
    if scheduling.has_fitting_node(cluster, values.get("controller", values)):
        return None
    return "The add-on is unhealthy because no ready Linux node, Fargate profile or node pool can run its pods."


def _namespace(doc: Json) -> str:
    return str(doc["namespaceConfig"]["namespace"])
