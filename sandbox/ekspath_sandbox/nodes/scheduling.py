"""Whether anything in a cluster could run an add-on's pods."""

from fnmatch import fnmatchcase

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube.access import Principal
from ekspath_sandbox.nodes import startup_taints
from ekspath_sandbox.state.model import Cluster

_DEFAULT_TOLERATIONS = [{"key": "CriticalAddonsOnly", "operator": "Exists"}]


def has_fitting_node(cluster: Cluster, values: Json) -> bool:
    """`values` are the add-on's own, which may set `tolerations` and `nodeSelector`."""
    passing = [{"key": key, "operator": "Exists"} for key in startup_taints.handled(cluster)]
    tolerations = [*values.get("tolerations", _DEFAULT_TOLERATIONS), *passing]
    selector = {"kubernetes.io/os": "linux"} | values.get("nodeSelector", {})
    return any(
        _fits(node.registration, selector, tolerations)
        for node in cluster.nodes.values()
        if node.registration and node.ready
    )


def runs_without_nodes(cluster: Cluster, namespace: str, labels: dict[str, str]) -> bool:
    """Whether Auto Mode or Fargate, whose nodes are not simulated, would take the pods."""
    return bool(cluster.doc.get("computeConfig", {}).get("nodePools")) or any(
        _selects(profile, namespace, labels) and _is_admitted(cluster, profile) for profile in cluster.profiles.values()
    )


def _fits(node: Json, selector: Json, tolerations: list[Json]) -> bool:
    return selector.items() <= node["metadata"]["labels"].items() and all(
        taint["effect"] == "PreferNoSchedule" or any(_tolerates(each, taint) for each in tolerations)
        for taint in node["spec"]["taints"]
    )


def _tolerates(toleration: Json, taint: Json) -> bool:
    return all(toleration.get(key) in (None, "", taint[key]) for key in ("key", "effect")) and (
        toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", "")
    )


def _selects(profile: Json, namespace: str, labels: dict[str, str]) -> bool:
    return profile["status"] == "ACTIVE" and any(
        fnmatchcase(namespace, selector["namespace"])
        and all(key in labels and fnmatchcase(labels[key], value) for key, value in selector.get("labels", {}).items())
        for selector in profile["selectors"]
    )


def _is_admitted(cluster: Cluster, profile: Json) -> bool:
    role = cluster.account.role(profile["podExecutionRoleArn"])
    user = role and cluster.access.admit(Principal(role.arn, role.arn, role.id), cluster.aws_auth())
    return bool(user and "system:nodes" in user.groups)
