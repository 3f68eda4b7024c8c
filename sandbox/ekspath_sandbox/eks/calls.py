"""One call to the EKS API, and the table of functions that answer such calls."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ekspath_sandbox.cloud import pace
from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks.errors import IN_USE, INVALID_REQUEST, UpdateFailedError, found, require
from ekspath_sandbox.eks.progress import Progress, advance, steps_of
from ekspath_sandbox.kube.access import Principal
from ekspath_sandbox.state.account import Account
from ekspath_sandbox.state.model import Cluster

OPERATIONS: dict[str, Callable[["Call"], Json]] = {}


def operation(handler: Callable[["Call"], Json]) -> Callable[["Call"], Json]:
    """Answer the operation of the same name."""
    OPERATIONS[handler.__name__] = handler
    return handler


@dataclass
class Call:
    parameters: Json
    caller: Principal
    account: Account
    clusters: dict[str, Cluster]
    """Those of the call's region."""
    directory: Path
    programs: Path
    pods: bool
    deferred: list[tuple[float, Callable[[], object]]] = field(default_factory=list)

    def __getitem__(self, name: str) -> Any:
        return self.parameters[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.parameters.get(name, default)

    def pick(self, *names: str) -> Json:
        """Those of the parameters that were given."""
        return {name: self[name] for name in names if name in self.parameters}

    def new_resource(self) -> Json:
        """The fields that the resources of a cluster have in common."""
        now = time.time()
        return {"clusterName": self.cluster.name, "createdAt": now, "modifiedAt": now, "tags": self.get("tags", {})}

    @property
    def cluster(self) -> Cluster:
        name = self.get("clusterName") or self["name"]
        return found(self.clusters.get(name), "cluster", name)

    @property
    def running_cluster(self) -> Cluster:
        require(self.cluster.is_up, f"Cluster '{self.cluster.name}' is not in ACTIVE status.", INVALID_REQUEST)
        return self.cluster

    def later(self, step: pace.Step, action: Callable[[], object]) -> None:
        """Do something when the call has been answered and the step's time has passed. It may return `Progress`."""
        self.deferred.append((pace.seconds(step), action))

    def update(self, doc: Json, kind: str, step: pace.Step, change: Callable[[], object]) -> Json:
        """Start an update of a cluster, group, add-on or capability, which takes one at a time."""
        cluster = self.running_cluster
        owner = doc.get("nodegroupName") or doc.get("addonName") or doc.get("capabilityName") or ""
        require(
            doc["status"] in ("ACTIVE", "DEGRADED"),
            f"{owner or cluster.name} is {doc['status']}: it cannot be updated while another change is in progress.",
            IN_USE,
        )
        update: Json = {"id": str(uuid.uuid4()), "status": "InProgress", "type": kind, "createdAt": time.time()}
        update |= {"params": [], "errors": []}
        cluster.updates[update["id"]] = owner, update
        doc["status"] = "UPDATING"

        def finish() -> Progress:
            steps = steps_of(change)
            try:
                while doc["status"] == "UPDATING":
                    if not advance(steps):
                        update["status"], doc["status"] = "Successful", "ACTIVE"
                        return
                    yield
            except Exception as error:
                # A fault of the sandbox's own must end the update too, or its caller would wait for an hour.
                code = error.code if isinstance(error, UpdateFailedError) else "Unknown"
                update.update(status="Failed", errors=[{"errorCode": code, "errorMessage": str(error)}])
                doc["status"] = "ACTIVE"
            else:
                update["status"] = "Cancelled"

        self.later(step, finish)
        return {"update": update}
