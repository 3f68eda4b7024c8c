"""The roll of a managed node group whose nodes run pods, in the phases that the EKS user guide describes."""

import math
from collections.abc import Generator
from contextlib import suppress

from ekspath_sandbox.cloud import pace
from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks import group_scaling
from ekspath_sandbox.eks.errors import UpdateFailedError
from ekspath_sandbox.eks.progress import Progress, wait
from ekspath_sandbox.kube import pods
from ekspath_sandbox.nodes import launches
from ekspath_sandbox.state.model import Cluster, Group, Node

_EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"


class Roll:
    """Replaces the nodes that differ from `successor`. A failure leaves the group on its earlier template."""

    def __init__(self, cluster: Cluster, group: Group, successor: Group, *, force: bool) -> None:
        self._cluster, self._group, self._successor, self._force = cluster, group, successor, force
        self._client = cluster.kube.client
        self._extra = 0
        """How many more nodes the group has than before the roll."""

    def run(self) -> Progress:
        cluster, group, successor = self._cluster, self._group, self._successor
        earlier = group.template, group.image_id, group.source
        group_scaling.use_template(cluster, successor)
        group.template, group.image_id, group.source = successor.template, successor.image_id, successor.source
        surge = self._extra = self._surge()
        group_scaling.grow(cluster, group, maximum=surge, desired=surge)
        try:
            yield from self._replace_nodes()
        except UpdateFailedError:
            for node in self._old():
                self._cordon(node, False)
            yield from self._remove_extra()
            group_scaling.grow(cluster, group, maximum=-surge)
            group.template, group.image_id, group.source = earlier
            # The earlier image may have become private.
            with suppress(UpdateFailedError):
                group_scaling.use_template(cluster, group)
            raise
        yield from self._remove_extra()
        group_scaling.grow(cluster, group, maximum=-surge)

    def _replace_nodes(self) -> Progress:
        yield from self._await_new_nodes()
        for node in self._old():
            self._cordon(node, True)
        while batch := self._old()[: self._max_unavailable()]:
            if not (yield from self._drain(batch)) and not self._force:
                raise UpdateFailedError(
                    "PodEvictionFailure",
                    "Reached max retries while trying to evict pods from nodes in node group "
                    + self._group.doc["nodegroupName"],
                )
            for node in batch:
                self._terminate(node, shrink=len(self._old()) <= self._extra)
            yield from self._await_new_nodes()

    def _remove_extra(self) -> Progress:
        """As in any scale-in, a budget delays the termination and does not prevent it."""
        extra = sorted(self._new(), key=lambda node: len(self._pods(node)))[: self._extra]
        for node in extra:
            self._cordon(node, True)
        yield from self._drain(extra)
        for node in extra:
            self._terminate(node, shrink=True)
        # What remains are launches that failed.
        group_scaling.grow(self._cluster, self._group, maximum=0, desired=-self._extra)

    def _await_new_nodes(self) -> Progress:
        yield  # Instances become nodes between two steps.
        if failure := launches.failed(self._cluster).get(self._group.scaling_group_name):
            raise UpdateFailedError("NodeCreationFailure", failure)
        if not (yield from wait(lambda: all(node.ready for node in self._new()), pace.patience("node-group-update"))):
            problems = "; ".join(node.problem[1] for node in self._new() if node.problem)
            raise UpdateFailedError("NodeCreationFailure", f"New nodes are not joining the cluster: {problems}")

    def _drain(self, nodes: list[Node]) -> Generator[None, None, bool]:
        def evict() -> bool:
            remaining = [pod for node in nodes for pod in self._pods(node)]
            for pod in remaining:
                if "deletionTimestamp" not in pod["metadata"]:
                    pods.evict(self._client, pod)
            return not remaining

        return (yield from wait(evict, pace.patience("node-group-update")))

    def _terminate(self, node: Node, *, shrink: bool) -> None:
        group_scaling.terminate(self._cluster, self._group, node.launch.instance.id, shrink=shrink)
        self._extra -= shrink

    def _cordon(self, node: Node, on: bool) -> None:
        if node.registration:
            body = {"metadata": {"labels": {_EXCLUDED: "true" if on else None}}, "spec": {"unschedulable": on}}
            self._client.patch(f"/api/v1/nodes/{node.name}", body)

    def _surge(self) -> int:
        """Up to two nodes for each zone, or as many as may be unavailable. The minimal strategy adds none."""
        if self._group.doc["updateConfig"].get("updateStrategy") == "MINIMAL":
            return 0
        zones = {self._cluster.account.subnet(each).availability_zone for each in self._group.doc["subnets"]}
        return min(len(self._old()), max(2 * len(zones), self._max_unavailable()))

    def _max_unavailable(self) -> int:
        config = self._group.doc["updateConfig"]
        share = config.get("maxUnavailablePercentage", 0) * (len(self._nodes()) - self._extra) / 100
        return max(1, math.ceil(config.get("maxUnavailable", share)))

    def _pods(self, node: Node) -> list[Json]:
        return pods.to_drain(self._client, node.name) if node.registration else []

    def _old(self) -> list[Node]:
        return [node for node in self._nodes() if not self._is_new(node)]

    def _new(self) -> list[Node]:
        return [node for node in self._nodes() if self._is_new(node)]

    def _is_new(self, node: Node) -> bool:
        return (node.launch.image_id, node.launch.source) == (self._successor.image_id, self._successor.source)

    def _nodes(self) -> list[Node]:
        nodes = self._cluster.nodes.values()
        return [node for node in nodes if node.launch.group is self._group and node.launch.instance.state == "running"]
