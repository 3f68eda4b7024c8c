"""Keeps a cluster's Node objects in step with the instances that could join it."""

import time
from dataclasses import replace

from ekspath_sandbox.cloud import pace
from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube import pods
from ekspath_sandbox.kube.aws_auth import AwsAuth
from ekspath_sandbox.nodes import cni, joining, launches, reports
from ekspath_sandbox.nodes.errors import JoinError
from ekspath_sandbox.state.model import Cluster, Group, Node

_NODES = "/api/v1/nodes"


def reconcile(cluster: Cluster) -> list[Json]:
    """Remove, add and advance nodes. Returns the losses of access that are new."""
    remove_terminated(cluster)
    now = time.monotonic()
    for launch in list(launches.new(cluster)):
        # The time for a managed group's later nodes is in the delay of its update.
        is_update = launch.group and launch.group.doc["status"] != "CREATING"
        cluster.nodes[launch.instance.id] = Node(launch, now if is_update else now + pace.seconds("node-group"))
    if not cluster.nodes:
        return []
    aws_auth = cluster.aws_auth()
    losses = audit(cluster, aws_auth)
    for node in cluster.nodes.values():
        if not node.ready and node.boots_at <= now:
            _advance(cluster, node, aws_auth)
    return losses


def remove_terminated(cluster: Cluster) -> None:
    client = cluster.kube.client
    ended = [cluster.nodes.pop(instance_id) for instance_id in cluster.nodes.keys() - launches.running(cluster)]
    names = [node.name for node in ended if node.registration]
    for name in names:
        client.delete(f"{_NODES}/{name}")
    # The controller manager would take a minute, in which the lost pods would still count as Ready.
    for name in names if cluster.kube.pods else ():
        for pod in pods.on_node(client, name):
            pods.remove(client, pod)


def audit(cluster: Cluster, aws_auth: AwsAuth, revision: int | None = None) -> list[Json]:
    """The joined nodes that lose their access under this aws-auth, which is the present one or that of a revision."""
    losses = []
    for node in list(cluster.nodes.values()):
        if node.registration and (revision is None or revision > node.joined_at_revision):
            problem = joining.access_problem(cluster, node.launch, node.registration, aws_auth)
            had_access, node.has_access = node.has_access, not problem
            if problem and had_access:
                losses.append(_failure(cluster, node, "access-lost", problem))
    return losses


def failures(cluster: Cluster) -> list[Json]:
    names = {group.scaling_group_name: name for name, group in cluster.groups.items()}
    return [_failure(cluster, node, *node.problem) for node in cluster.nodes.values() if node.problem] + [
        {"cluster": cluster.name, "group": names.get(name, name), "instance": None, "rule": "launch", "reason": reason}
        for name, reason in launches.failed(cluster).items()
    ]


def trial(cluster: Cluster, group: Group) -> str | None:
    """Why the present nodes of a group would not be ready if they were launched as `group` now says."""
    aws_auth = cluster.aws_auth()
    try:
        for node in cluster.nodes.values():
            if node.launch.scaling_group == group.scaling_group_name:
                launch = replace(node.launch, group=group, template=group.template, image_id=group.image_id)
                launch = replace(launch, instance_type=group.template.get("InstanceType", launch.instance_type))
                cni.check(cluster, launch, joining.register(cluster, launch, aws_auth)["metadata"]["labels"])
    except JoinError as error:
        return str(error)
    return None


def relabel(cluster: Cluster, group: Group) -> None:
    """A managed group's labels and taints change on its running nodes."""
    for node in cluster.nodes.values():
        if node.launch.group is group and node.registration:
            try:
                changed = joining.describe(cluster, node.launch)
            except JoinError as error:
                node.problem = error.rule, str(error)
            else:
                path = f"{_NODES}/{node.name}"
                # Taints are one field, so those that others have set must be written again.
                ours = {
                    (each["key"], each["effect"])
                    for doc in (node.registration, changed)
                    for each in doc["spec"]["taints"]
                }
                live = (cluster.kube.client.get(path) or changed)["spec"].get("taints", [])
                taints = [
                    *changed["spec"]["taints"],
                    *(each for each in live if (each["key"], each["effect"]) not in ours),
                ]
                node.registration, node.problem = changed, None
                cluster.kube.client.apply(path, changed | {"spec": changed["spec"] | {"taints": taints}, "status": {}})


def _advance(cluster: Cluster, node: Node, aws_auth: AwsAuth) -> None:
    registration, node.problem = node.registration, None
    try:
        registration = registration or joining.register(cluster, node.launch, aws_auth)
        cni.check(cluster, node.launch, registration["metadata"]["labels"])
    except JoinError as error:
        node.problem = error.rule, str(error)
    node.ready = node.problem is None
    if not registration or (node.registration and not node.ready):
        return
    client, path = cluster.kube.client, f"{_NODES}/{registration['metadata']['name']}"
    status = {"status": registration["status"] | {"conditions": [reports.node_condition(node.ready)]}}
    if not node.registration:
        node.joined_at_revision = int(client.apply(path, registration | status)["metadata"]["resourceVersion"])
        node.registration = registration
    else:
        client.patch(f"{path}/status", status)


def _failure(cluster: Cluster, node: Node, rule: str, reason: str) -> Json:
    launch = node.launch
    group = launch.group.doc["nodegroupName"] if launch.group else launch.scaling_group
    return {"cluster": cluster.name, "group": group, "instance": launch.instance.id, "rule": rule, "reason": reason}
