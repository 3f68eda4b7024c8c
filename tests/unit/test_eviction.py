"""Which pods a round of a drain evicts. tests/e2e/test_drains.py has the real scheduler and Eviction API."""

import pytest

from ekspath.kube.api import KubeError
from ekspath.kube.eviction import IN_TURN, NO_ROOM, NOT_READY, STOPPING, Eviction

ZONE = "topology.kubernetes.io/zone"
POOLS = "/apis/karpenter.sh/v1/nodepools"


def status(ready):
    return {"conditions": [{"type": "Ready", "status": ready}]}


def node(name, ready="True", labels=None, **spec):
    room = {"allocatable": {"cpu": "1930m", "memory": "7Gi", "pods": "29"}}
    return {"metadata": {"name": name, "labels": labels or {}}, "spec": spec, "status": status(ready) | room}


def pod(name, on="old", ready="True", kind="ReplicaSet", requests=None, **spec):
    owner = {"controller": True, "kind": kind, "uid": name.partition("-")[0]}
    metadata = {"name": name, "namespace": "shop", "uid": name, "creationTimestamp": name, "ownerReferences": [owner]}
    containers = [{"resources": {"requests": requests or {}}}]
    return {"metadata": metadata, "spec": {"nodeName": on, "containers": containers} | spec, "status": status(ready)}


class Cluster:
    def __init__(self, *pods, serverless=(), **objects):
        self.pods, self.objects, self.refusal = list(pods), objects, None
        self.eviction = Eviction(self, serverless)

    def list(self, path, **_):
        return self.pods if path == "/api/v1/pods" else self.objects.get(path, [])

    def call(self, method, path, body=None):
        if method == "GET":
            return self.objects.get(path)
        if self.refusal and method == "POST":
            raise KubeError(self.refusal, 429)
        self.ended.append(f"{'evict' if method == 'POST' else 'delete'} {path.split('/')[6]}")
        return {}

    def round(self, old=None, new=None):
        self.ended = []
        waiting = self.eviction.round([old or node("old")], [new or node("new")])
        self.waiting = {name.removeprefix("shop/"): reason for name, reason in waiting.items()}
        return self.ended


def test_a_quarter_of_a_workload_moves_at_once_and_the_rest_waits_until_those_are_ready():
    cluster = Cluster(*(pod(f"web-{n}") for n in range(8)))
    assert cluster.round() == ["evict web-0", "evict web-1"]
    cluster.pods[:2] = [pod("web-a", "new"), pod("web-b", None, "False")]
    assert cluster.round() == ["evict web-2"]
    assert [cluster.waiting[each] for each in ("web-b", "web-2", "web-3")] == [NOT_READY, STOPPING, IN_TURN]


def test_a_drain_ends_once_the_last_pod_is_ready_again_whatever_was_broken_before():
    broken = pod("web-0", "new", "False")
    cluster = Cluster(broken, pod("web-1"))
    assert cluster.round() == ["evict web-1"]
    cluster.pods = [broken, pod("web-2", None, "False")]
    assert (cluster.round(), cluster.waiting) == ([], {"web-2": NOT_READY})
    cluster.pods = [broken, pod("web-2", "new")]
    assert (cluster.round(), cluster.waiting) == ([], {})


def test_daemon_set_and_mirror_pods_stay():
    mirror = pod("static-0", kind="Node")
    mirror["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "hash"}
    cluster = Cluster(pod("agent-0", kind="DaemonSet"), mirror)
    assert (cluster.round(), cluster.waiting) == ([], {})


def test_every_pod_behind_a_budget_is_named_with_the_servers_reason():
    cluster = Cluster(pod("web-0"), pod("web-1"))
    cluster.refusal = "The disruption budget web needs 2 healthy pods"
    assert (cluster.round(), cluster.waiting) == ([], dict.fromkeys(["web-0", "web-1"], cluster.refusal))


def in_zone(zone):
    return {"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]}


def affinity(zone):
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": in_zone(zone)}}}


def volume(zone):
    return {"volumes": [{"persistentVolumeClaim": {"claimName": zone}}]}


VOLUMES = {
    **{f"/api/v1/namespaces/shop/persistentvolumeclaims/{zone}": {"spec": {"volumeName": zone}} for zone in "ab"},
    **{f"/api/v1/persistentvolumes/{zone}": {"spec": {"nodeAffinity": {"required": in_zone(zone)}}} for zone in "ab"},
}
TAINTED = {"taints": [{"key": "gpu", "value": "yes", "effect": "NoSchedule"}]}


@pytest.mark.parametrize(
    ("needs", "offers", "fits"),
    [
        ({"requests": {"cpu": "1.5", "memory": "7000Mi"}}, {}, True),
        ({"requests": {"cpu": "2"}}, {}, False),
        ({"requests": {"nvidia.com/gpu": "1"}}, {}, False),
        ({"nodeSelector": {ZONE: "a"}}, {}, True),
        ({"nodeSelector": {ZONE: "b"}}, {}, False),
        (affinity("a"), {}, True),
        (affinity("b"), {}, False),
        (volume("a"), {}, True),
        (volume("b"), {}, False),
        ({}, TAINTED, False),
        ({"tolerations": [{"key": "gpu", "operator": "Exists"}]}, TAINTED, True),
        ({"tolerations": [{"key": "gpu", "value": "no"}]}, TAINTED, False),
        ({}, {"unschedulable": True}, False),
        ({}, {"ready": "False"}, False),
    ],
)
def test_a_pod_is_evicted_only_if_another_node_would_take_it(needs, offers, fits):
    cluster = Cluster(pod("db-0", **needs), **VOLUMES)
    assert cluster.round(new=node("new", labels={ZONE: "a"}, **offers)) == ["evict db-0"] * fits
    assert cluster.waiting == {"db-0": STOPPING if fits else NO_ROOM}


def test_room_is_counted_once():
    cluster = Cluster(
        *(pod(name, on, requests={"cpu": "900m"}) for name, on in (("a", "new"), ("b", "old"), ("c", "old")))
    )
    assert cluster.round() == ["evict b"]


@pytest.mark.parametrize("source", [{POOLS: [{}]}, {"/api/v1/configmaps": [{}]}, {"serverless": ["sh*"]}])
def test_where_nodes_come_on_demand_a_pod_needs_no_room_first(source):
    assert Cluster(pod("db-0", requests={"cpu": "8"}), **source).round() == ["evict db-0"]


def test_a_pod_on_an_unreachable_node_is_deleted_whatever_its_budget_and_not_waited_for():
    cluster = Cluster(pod("web-0", ready="False"))
    cluster.refusal = "The budget has too few healthy pods"
    assert (cluster.round(old=node("old", "Unknown")), cluster.waiting) == (["delete web-0"], {})


def test_a_pod_that_comes_back_to_a_cordoned_node_is_named_and_not_chased():
    anywhere = {"tolerations": [{"operator": "Exists"}]}
    cluster = Cluster(pod("operator-0", **anywhere))
    assert cluster.round() == ["evict operator-0"]
    cluster.pods = [pod("operator-1", **anywhere)]
    assert (cluster.round(), cluster.waiting, cluster.eviction.returned) == ([], {}, {"shop/operator-1"})
