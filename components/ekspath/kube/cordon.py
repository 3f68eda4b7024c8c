"""Closes nodes to new pods, and opens again those that ekspath closed."""

from collections.abc import Collection, Iterable

from ekspath.kube.api import Api
from ekspath.kube.objects import Object, annotation, name

NODES = "/api/v1/nodes"
# Holds the name of the node's group. A node that somebody else had cordoned does not get it.
_MARK = "ekspath/draining"


def _set(api: Api, node: Object, group: str | None) -> None:
    patch = {"metadata": {"annotations": {_MARK: group}}, "spec": {"unschedulable": True if group else None}}
    api.call("PATCH", f"{NODES}/{name(node)}", patch)
    node["spec"]["unschedulable"] = bool(group)


def cordon(api: Api, nodes: Iterable[Object], group: str) -> None:
    for node in nodes:
        if not node["spec"].get("unschedulable"):
            _set(api, node, group)


def uncordon(api: Api, groups: Collection[str]) -> None:
    for node in api.list(NODES):
        if annotation(node, _MARK) in groups:
            _set(api, node, None)
