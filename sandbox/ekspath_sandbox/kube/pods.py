"""The pods of a node: finding, evicting and removing them."""

from http import HTTPStatus

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube.client import Client, KubeError

PODS = "/api/v1/pods"
# One budget answers 429. A pod under two budgets answers 500.
_NOT_EVICTED = (
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.INTERNAL_SERVER_ERROR,
    HTTPStatus.NOT_FOUND,
    HTTPStatus.CONFLICT,
)


def path_of(pod: Json) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def on_node(client: Client, node: str) -> list[Json]:
    return list(client.call("GET", f"{PODS}?fieldSelector=spec.nodeName={node}")["items"])


def to_drain(client: Client, node: str) -> list[Json]:
    """A drain leaves the pods of DaemonSets, and mirror pods."""
    return [
        pod
        for pod in on_node(client, node)
        if not any(owner["kind"] in ("DaemonSet", "Node") for owner in pod["metadata"].get("ownerReferences", []))
    ]


def evict(client: Client, pod: Json) -> None:
    """Ask through the Eviction API. The pod stays if a disruption budget needs it."""
    body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
    try:
        client.call("POST", f"{path_of(pod)}/eviction", body)
    except KubeError as error:
        if error.status not in _NOT_EVICTED:
            raise


def remove(client: Client, pod: Json) -> None:
    """Delete at once, unless another pod has taken its name meanwhile."""
    client.delete(path_of(pod), {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}})
