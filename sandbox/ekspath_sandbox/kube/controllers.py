"""The two jobs of the controller manager that a deployment would miss, where it does not run."""

from contextlib import suppress

import urllib3

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube.client import Client, KubeError

_ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles"
_NAMESPACED = {
    "/api/v1": ("configmaps", "secrets", "serviceaccounts", "services", "resourcequotas", "limitranges"),
    "/apis/apps/v1": ("deployments", "daemonsets", "statefulsets"),
    "/apis/rbac.authorization.k8s.io/v1": ("roles", "rolebindings"),
    "/apis/networking.k8s.io/v1": ("networkpolicies", "ingresses"),
}


def aggregate_roles(client: Client) -> dict[str, list[Json]]:
    """Fill in the `view`, `edit` and `admin` roles, each of which includes the one before, and return their rules."""
    roles: dict[str, list[Json]] = {}
    rules: list[Json] = []
    for name in ("view", "edit", "admin"):
        roles[name] = rules = rules + client.call("GET", f"{_ROLES}/system:aggregate-to-{name}")["rules"]
        client.call("PATCH", f"{_ROLES}/{name}", {"rules": rules}, "application/merge-patch+json")
    return roles


def finalize_namespaces(client: Client) -> None:
    """Empty each deleted namespace of the common kinds of object and let it go, until the server stops."""
    for event in client.watch("/api/v1/namespaces", "status.phase=Terminating"):
        if event["type"] != "ADDED":
            continue
        name = event["object"]["metadata"]["name"]
        # The cluster may be deleted meanwhile.
        with suppress(KubeError, urllib3.exceptions.HTTPError):
            for group, kinds in _NAMESPACED.items():
                for kind in kinds:
                    client.delete(f"{group}/namespaces/{name}/{kind}")
            namespace = client.call("GET", f"/api/v1/namespaces/{name}")
            client.call("PUT", f"/api/v1/namespaces/{name}/finalize", namespace | {"spec": {"finalizers": []}})
