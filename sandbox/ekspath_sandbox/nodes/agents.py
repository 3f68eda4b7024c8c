"""Stands in for the running kubelets of a cluster: renews leases, turns pods Ready and finishes deleted ones.

It never takes the cloud's lock, so a slow AWS call cannot make a node miss its lease.
"""

import logging
import threading
from collections.abc import Callable

import urllib3

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube import pods
from ekspath_sandbox.kube.client import KubeError
from ekspath_sandbox.nodes import outages, reports, startup_taints
from ekspath_sandbox.state.model import Cluster, Node

_LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
_HEARTBEAT_SECONDS = 3

_logger = logging.getLogger(__name__)


def start(cluster: Cluster) -> None:
    for job, pause in ((_heartbeat, _HEARTBEAT_SECONDS), (_watch, 0.1)):
        threading.Thread(target=_repeat, args=[cluster, job, pause], daemon=True).start()


def _repeat(cluster: Cluster, job: Callable[[Cluster], None], pause: float) -> None:
    while not cluster.kube.stopped.wait(pause):
        try:
            job(cluster)
        except (KubeError, urllib3.exceptions.HTTPError) as error:
            if not cluster.kube.stopped.is_set():
                _logger.warning("The nodes of %s will try again after: %s", cluster.name, error)


def _watch(cluster: Cluster) -> None:
    for event in cluster.kube.client.watch(pods.PODS, "spec.nodeName!="):
        if event["type"] in ("ADDED", "MODIFIED"):
            _tend(cluster, event["object"])


def _heartbeat(cluster: Cluster) -> None:
    """It also catches up with what happened while a node was unreachable or not yet ready."""
    client, connected = cluster.kube.client, _connected(cluster)
    all_pods = client.call("GET", pods.PODS)["items"]
    for live in client.call("GET", "/api/v1/nodes")["items"]:
        name = live["metadata"]["name"]
        if name in connected:
            client.apply(f"{_LEASES}/{name}", reports.lease(live))
            if connected[name].ready and not reports.is_ready(live):
                client.patch(f"/api/v1/nodes/{name}/status", {"status": {"conditions": [reports.node_condition(True)]}})
            startup_taints.remove(client, live, all_pods)
    for pod in all_pods:
        _tend(cluster, pod)


def _tend(cluster: Cluster, pod: Json) -> None:
    node = _connected(cluster).get(pod["spec"].get("nodeName"))
    if node is None:
        return
    if "deletionTimestamp" in pod["metadata"]:
        pods.remove(cluster.kube.client, pod)
    elif node.ready and not reports.is_ready(pod) and pod["status"]["phase"] in ("Pending", "Running"):
        unchanged = {"resourceVersion": pod["metadata"]["resourceVersion"]}
        status = reports.running(pod, node.launch.instance.private_ip)
        cluster.kube.client.patch(f"{pods.path_of(pod)}/status", {"metadata": unchanged, "status": status})


def _connected(cluster: Cluster) -> dict[str, Node]:
    return {
        node.name: node
        for node in list(cluster.nodes.values())
        if node.registration and node.has_access and outages.is_reachable(node.launch.subnet.availability_zone)
    }
