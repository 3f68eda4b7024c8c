"""One cluster whose create, replacement and destroy are killed at each stage, and `ekspath recover`. In order."""

import re
import time
from collections import Counter

import pytest

from tests.e2e.day_two import TWO_ZONES, Deployment, changed, findings, group, kill, step_of
from tests.stacks import ADMIN, patched

RETRIED = "Throttling"
GROUPS = {"own": group("self-managed", rollout={"after": ["system"]})}
# The call that makes something, the call with which the provider then waits for it, and the resource's class.
STAGES = {
    "network": ("ec2", "CreateVpc", "DescribeVpcs", "Vpc"),
    "subnets": ("ec2", "CreateSubnet", "DescribeSubnets", "Subnet"),
    "control-plane": ("eks", "CreateCluster", "DescribeCluster", "Cluster"),
    "access": ("eks", "CreateAccessEntry", "DescribeAccessEntry", "AccessEntry"),
    "nodes": ("eks", "CreateNodegroup", "DescribeNodegroup", "NodeGroup"),
    "own-nodes": ("autoscaling", "CreateAutoScalingGroup", "DescribeAutoScalingGroups", "Group"),
}
FAILING = ("network", "control-plane", "access", "nodes")
DELETES = {
    "nodes": ("eks", "DeleteNodegroup", "DescribeNodegroup", "NodeGroup"),
    "control-plane": ("eks", "DeleteCluster", "DescribeCluster", "Cluster"),
    "network": ("ec2", "DeleteVpc", "DescribeVpcs", "Vpc"),
}


@pytest.fixture(scope="module")
def live(project):
    return Deployment(project, patched({"network": TWO_ZONES, "nodeGroups": GROUPS, "deletionProtection": False}))


def statuses(live):
    names = live.eks.list_nodegroups(clusterName=live.name)["nodegroups"]
    described = (live.eks.describe_nodegroup(clusterName=live.name, nodegroupName=name) for name in names)
    return Counter(each["nodegroup"]["status"] for each in described)


def held_before(live, service, call, verb="up"):
    """Throttling holds the provider at a call. Other steps go on, so a kill finds some of them under way too."""
    live.control.clear_calls()
    live.control.fail(service, call, RETRIED, times=1000)
    running = live.stack.start(verb, "--parallel=32")
    live.await_throttling(running, call)
    return running


def kill_in_the_middle(live, service, call, wait, verb="up"):
    """Kill a command after AWS has taken the call, and before Pulumi has learnt of that."""
    running = held_before(live, service, call, verb)
    live.control.fail(service, wait, RETRIED, times=1000)
    live.control.clear_calls()
    live.control.fail(service, call, times=0)
    while not any(each.operation == call and each.status < 400 for each in live.control.calls()):
        live.await_throttling(running, wait)
        time.sleep(0.1)

    kill(running)
    live.control.fail(service, wait, times=0)


def recovered(live, action, kind):
    """Recover, with this action for a resource of this class and no call that changes AWS. Returns the resources."""
    started = time.time()
    printed = live.recover("--yes").stdout
    assert re.search(rf"^  {action} +aws:\S+:{kind} ", printed, re.MULTILINE), printed
    assert [call for call in live.changing_calls() if call.start > started] == []
    state = live.stack.state()
    assert "pending_operations" not in state
    return [each for each in state["resources"] if each["custom"] and each["type"].endswith(f":{kind}")]


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_fails_and_is_then_killed_and_what_it_made_is_imported(live, stage):
    service, create, wait, kind = STAGES[stage]
    if stage in FAILING:
        live.control.fail(service, create, times=100)
        failed = live.stack.up("--parallel=32", check=False)
        assert f"told to fail {service}:{create}" in failed.output
        assert "pending_operations" not in live.stack.state()

    kill_in_the_middle(live, service, create, wait)
    imported = recovered(live, "import", kind)
    assert imported
    assert all(each["outputs"] and each["parent"] and each["provider"] for each in imported)


def test_the_next_up_converges_with_nothing_duplicated(live):
    result = live.up()
    assert {op for op, _, _ in changed(result)} <= {"create", "update"}
    assert live.ready_nodes() == {"system": 2, "own": 1}
    assert live.is_admin(ADMIN)
    assert live.preview(None, "--refresh").changes == []

    counts = Counter(" ".join(line.split()[:2]) for line in live.control.inventory())
    expected = {"ec2 vpc": 1, "ec2 subnet": 6, "ec2 natgateway": 1, "ec2 elastic-ip": 1, "ec2 instance": 3}
    expected |= {"kms key": 1, "iam role": 4, "autoscaling group": 2}
    assert {kind: counts[kind] for kind in expected} == expected


def test_groups_whose_nodes_never_joined_are_replaced_by_the_next_up_and_no_capacity_is_lost(live):
    live.scale("system", DesiredCapacity=3)
    tables = live.ec2.describe_route_tables(Filters=[{"Name": "tag:Name", "Values": ["demo-private-*"]}])["RouteTables"]
    routes = [{"RouteTableId": table["RouteTableId"], "DestinationCidrBlock": "0.0.0.0/0"} for table in tables]
    for route in routes:
        live.ec2.delete_route(**route)
    live.keep({"nodeGroups": {"late": group(), "system": {"capacity": "spot", "allowReplacement": True}}})
    # With --continue-on-error, neither failure keeps the other group from being tried.
    assert "NodeCreationFailure" in live.stack.up("--continue-on-error", check=False).output
    assert statuses(live) == {"CREATE_FAILED": 2, "ACTIVE": 1}
    assert live.ready_nodes()["system"] == 3

    (gateway,) = live.ec2.describe_nat_gateways()["NatGateways"]
    for route in routes:
        live.ec2.create_route(**route, NatGatewayId=gateway["NatGatewayId"])
    result = live.up()
    assert "late will be replaced" in findings(result)["group-changes", "nodeGroups.late"]
    new = step_of(result, "create-replacement", "NodeGroup", "eks-system")
    old = [step for step in result.changes if step.op == "delete-replaced" and step.urn == new.urn]
    assert [new.finished < step.started for step in old] == [True, True]
    assert statuses(live) == {"ACTIVE": 2}
    assert live.ready_nodes() == {"system": 3, "own": 1, "late": 1}
    assert live.preview().changes == []


def test_a_running_replacement_is_left_alone_and_once_killed_has_made_nothing(live):
    live.keep({"nodeGroups": {"system": {"instanceTypes": ["m6i.large"]}}})
    running = held_before(live, "eks", "CreateNodegroup")
    declined = live.recover(input="n\n", check=False)
    assert (declined.returncode, "NodeGroup eks-system" in declined.stdout) == (1, True)
    assert "locked" in live.stack.refresh(check=False).output

    kill(running)
    live.control.fail("eks", "CreateNodegroup", times=0)
    assert len(recovered(live, "clear", "NodeGroup")) == 2


def test_a_killed_replacement_is_imported_and_the_old_group_waits_to_be_deleted(live):
    old = live.managed_groups()["system"]["nodegroupName"]
    live.control.set_pace(0.1)  # The new group is still starting when the recovery begins.
    kill_in_the_middle(live, *STAGES["nodes"][:3])
    live.control.set_pace(0)
    groups = recovered(live, "import", "NodeGroup")
    assert {each["outputs"]["status"] for each in groups} == {"ACTIVE"}
    assert [each["id"] for each in groups if each.get("delete")] == [f"{live.name}:{old}"]
    assert (len(groups), statuses(live)) == (3, {"ACTIVE": 3})

    before = live.stack.state()
    assert "No operation was pending" in live.recover(input="y\n").stdout
    assert live.stack.state() == before
    # The program knows of the old group, so it drains that before Pulumi deletes it.
    assert "group-duplicated" not in {code for code, _ in findings(live.preview())}


def test_a_replacement_that_is_killed_while_it_deletes_the_old_group_finishes(live):
    kill_in_the_middle(live, *DELETES["nodes"][:3])
    assert len(recovered(live, "refresh", "NodeGroup")) == 2
    assert [each for each in changed(live.up()) if each[1] == "NodeGroup"] == []
    assert live.managed_groups()["system"]["instanceTypes"] == ["m6i.large"]
    assert live.ready_nodes() == {"system": 3, "own": 1, "late": 1}


def test_a_killed_update_finishes(live):
    live.keep({"nodeGroups": {"late": {"labels": {"team": "web"}}}})
    kill_in_the_middle(live, "eks", "UpdateNodegroupConfig", "DescribeUpdate")
    recovered(live, "refresh", "NodeGroup")
    live.up()
    assert live.managed_groups()["late"]["labels"]["team"] == "web"
    assert live.preview(None, "--refresh").changes == []


@pytest.mark.parametrize("stage", DELETES)
def test_a_killed_destroy_forgets_what_it_deleted(live, stage):
    service, delete, wait, kind = DELETES[stage]
    kill_in_the_middle(live, service, delete, wait, "destroy")
    assert len(recovered(live, "refresh", kind)) < (2 if kind == "NodeGroup" else 1)


def test_the_next_destroy_leaves_nothing(live):
    live.stack.destroy()
    assert not live.stack.state().get("resources")
    assert [line for line in live.control.inventory() if not line.endswith("PendingDeletion")] == []
