"""Puts an add-on's Deployments and DaemonSets into a cluster that runs pods, and reads their health."""

from ekspath_sandbox.documents import Json
from ekspath_sandbox.nodes.workload_catalog import WORKLOADS, Workload
from ekspath_sandbox.state.model import Cluster


def install(cluster: Cluster, addon: str, namespace: str, values: Json) -> None:
    if not cluster.kube.pods:
        return
    client = cluster.kube.client
    client.apply(f"/api/v1/namespaces/{namespace}", {"apiVersion": "v1", "kind": "Namespace"})
    for workload in WORKLOADS[addon]:
        settings = values.get(workload.section, {}) if workload.section else values
        labels = workload.labels or {"app": workload.name}
        selector = {"selector": {"matchLabels": labels}}
        template = {"metadata": {"labels": labels}, "spec": _pod(workload, settings)}
        body: Json = {"apiVersion": "apps/v1", "kind": "DaemonSet", "spec": selector | {"template": template}}
        if workload.replicas is not None:
            body["kind"] = "Deployment"
            body["spec"]["replicas"] = settings.get("replicaCount", settings.get("replicas", workload.replicas))
        client.apply(_path(workload, namespace), body)
        if limit := _budget(workload, settings):
            budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": selector | limit}
            client.apply(_budget_path(workload, namespace), budget)
        else:
            client.delete(_budget_path(workload, namespace))


def uninstall(cluster: Cluster, addon: str, namespace: str) -> None:
    for workload in WORKLOADS[addon] if cluster.kube.pods else ():
        cluster.kube.client.delete(_path(workload, namespace))
        cluster.kube.client.delete(_budget_path(workload, namespace))


def shortage(cluster: Cluster, addon: str, namespace: str) -> str | None:
    """Which of the add-on's Deployments lacks available pods of its present configuration."""
    for workload in WORKLOADS[addon]:
        if workload.replicas is None:
            continue
        if not (live := cluster.kube.client.get(_path(workload, namespace))):
            return f"{workload.name} is missing"
        status, wanted = live["status"], live["spec"]["replicas"]
        is_current = status.get("observedGeneration") == live["metadata"]["generation"]
        counts = {status.get(key, 0) for key in ("replicas", "updatedReplicas", "availableReplicas")}
        if not is_current or counts != {wanted}:
            return f"{workload.name} does not have its {wanted} replicas"
    return None


def _pod(workload: Workload, settings: Json) -> Json:
    tolerations = settings.get("tolerations", workload.tolerations)
    if workload.section == "node" and workload.name != "efs-csi-node":
        # The other CSI drivers read a node pod's own tolerations only once this switch is off.
        tolerations = workload.tolerations if settings.get("tolerateAllTaints", True) else settings.get("tolerations")
    container = {"name": workload.name, "image": workload.name, "resources": settings.get("resources", {})}
    return {
        "containers": [container],
        "nodeSelector": {"kubernetes.io/os": "linux"} | settings.get("nodeSelector", {}),
        "tolerations": tolerations,
        "priorityClassName": "system-node-critical" if workload.replicas is None else "system-cluster-critical",
        **{key: settings[key] for key in ("affinity", "topologySpreadConstraints") if key in settings},
    }


def _budget(workload: Workload, settings: Json) -> Json:
    given = settings.get("podDisruptionBudget", {})
    if not given.get("enabled", workload.max_unavailable):
        return {}
    limit = {key: given[key] for key in ("minAvailable", "maxUnavailable") if key in given}
    return limit or {"maxUnavailable": workload.max_unavailable or 1}


def _path(workload: Workload, namespace: str) -> str:
    kind = "daemonsets" if workload.replicas is None else "deployments"
    return f"/apis/apps/v1/namespaces/{namespace}/{kind}/{workload.name}"


def _budget_path(workload: Workload, namespace: str) -> str:
    return f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets/{workload.name}"
