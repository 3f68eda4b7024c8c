"""What a kubelet tells the API server about its node and its pods."""

from datetime import UTC, datetime

from ekspath_sandbox.documents import Json

_POD_CONDITIONS = ("PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready")


def node_condition(ready: bool) -> Json:
    return {
        "type": "Ready",
        "status": str(ready),
        "reason": "KubeletReady" if ready else "KubeletNotReady",
        "message": "",
        "lastHeartbeatTime": _now(),
        "lastTransitionTime": _now(),
    }


def lease(node: Json) -> Json:
    """It belongs to the Node, and is deleted with it."""
    name, uid = node["metadata"]["name"], node["metadata"]["uid"]
    return {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": name, "ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": name, "uid": uid}]},
        "spec": {
            "holderIdentity": name,
            "leaseDurationSeconds": 40,
            "renewTime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        },
    }


def running(pod: Json, host_address: str) -> Json:
    """The status of a pod whose containers have all started and are ready."""
    since = pod["status"].get("startTime") or _now()

    def statuses(key: str, state: Json) -> list[Json]:
        common = {"imageID": "", "ready": True, "restartCount": 0, "state": state}
        return [{"name": each["name"], "image": each["image"], **common} for each in pod["spec"].get(key, [])]

    finished = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": since, "finishedAt": since}}
    return {
        "phase": "Running",
        "hostIP": host_address,
        "startTime": since,
        "conditions": [{"type": kind, "status": "True", "lastTransitionTime": _now()} for kind in _POD_CONDITIONS],
        "initContainerStatuses": statuses("initContainers", finished),
        "containerStatuses": statuses("containers", {"running": {"startedAt": since}}),
    }


def is_ready(node_or_pod: Json) -> bool:
    conditions = node_or_pod["status"].get("conditions", [])
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def _now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
