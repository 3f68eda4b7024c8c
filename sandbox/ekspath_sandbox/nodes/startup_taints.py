"""Taints that keep pods off a node only until a storage driver runs there."""

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube.client import Client
from ekspath_sandbox.nodes import reports
from ekspath_sandbox.nodes.workload_catalog import WORKLOADS
from ekspath_sandbox.state.model import Cluster

_BY_APP = {each.name: each.startup_taint for workloads in WORKLOADS.values() for each in workloads}


def handled(cluster: Cluster) -> set[str]:
    """The keys that the cluster's add-ons would remove."""
    installed = (each for name, workloads in WORKLOADS.items() if cluster.software(name) for each in workloads)
    return {each.startup_taint for each in installed if each.startup_taint}


def remove(client: Client, node: Json, pods: list[Json]) -> None:
    """Take off the taints of the drivers that are ready on this node."""
    name, taints = node["metadata"]["name"], node["spec"].get("taints", [])
    ready = (pod for pod in pods if pod["spec"].get("nodeName") == name and reports.is_ready(pod))
    keys = {_BY_APP.get(pod["metadata"].get("labels", {}).get("app")) for pod in ready}
    if (kept := [each for each in taints if each["key"] not in keys]) != taints:
        unchanged = {"resourceVersion": node["metadata"]["resourceVersion"]}
        client.patch(f"/api/v1/nodes/{name}", {"metadata": unchanged, "spec": {"taints": kept}})
