"""One create that fails, and is then killed, at each of its stages, and what comes of it. In order."""

from collections import Counter

import pytest

from tests.e2e.day_two import TWO_ZONES, Deployment, changed, findings, group, kill, step_of
from tests.stacks import ADMIN, patched

RETRIED = "Throttling"
GROUPS = {"own": group("self-managed", rollout={"after": ["system"]})}
# The call that makes something, the call with which the provider then waits for it, and how to find its import ID.
STAGES = {
    "network": ("ec2", "CreateVpc", "DescribeVpcs", lambda live: own_vpcs(live)[0]),
    "control-plane": ("eks", "CreateCluster", "DescribeCluster", lambda live: live.name),
    "access": ("eks", "CreateAccessEntry", "DescribeAccessEntry", lambda live: f"{live.name}:{first_entry(live)}"),
    "nodes": ("eks", "CreateNodegroup", "DescribeNodegroup", lambda live: f"{live.name}:{first_group(live)}"),
}


@pytest.fixture(scope="module")
def live(project):
    return Deployment(project, patched({"network": TWO_ZONES, "nodeGroups": GROUPS}))


def own_vpcs(live):
    return [vpc["VpcId"] for vpc in live.ec2.describe_vpcs()["Vpcs"] if not vpc["IsDefault"]]


def first_entry(live):
    (arn,) = live.eks.list_access_entries(clusterName=live.name)["accessEntries"]
    return arn


def first_group(live):
    return live.managed_groups()["system"]["nodegroupName"]


def statuses(live):
    names = live.eks.list_nodegroups(clusterName=live.name)["nodegroups"]
    described = (live.eks.describe_nodegroup(clusterName=live.name, nodegroupName=name) for name in names)
    return Counter(each["nodegroup"]["status"] for each in described)


def kill_in_the_middle(live, service, create, wait):
    """Throttling holds the provider between the two calls, and with one step at a time nothing else is under way."""
    live.control.clear_calls()
    live.control.fail(service, create, RETRIED, times=100)
    running = live.stack.start("up", "--parallel=1")
    live.await_throttling(running, create)
    live.control.fail(service, wait, RETRIED, times=100)
    live.control.clear_calls()
    live.control.fail(service, create, times=0)
    live.await_throttling(running, wait)

    kill(running)
    live.control.fail(service, wait, times=0)


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_fails_and_is_then_killed_and_what_it_made_is_imported(live, stage):
    service, create, wait, identify = STAGES[stage]
    live.control.fail(service, create, times=100)
    failed = live.stack.up("--parallel=32", check=False)
    assert f"told to fail {service}:{create}" in failed.output
    assert "pending_operations" not in live.stack.state()

    kill_in_the_middle(live, service, create, wait)
    live.stack.pulumi("cancel", "--yes")
    (pending,) = live.stack.state()["pending_operations"]
    lost = pending["resource"]
    live.stack.pulumi(
        *("import", lost["type"], lost["urn"].rpartition("::")[2], identify(live), f"--parent=parent={lost['parent']}"),
        *("--protect=false", "--generate-code=false", "--skip-preview", "--yes"),
    )
    live.stack.refresh("--clear-pending-creates")
    state = live.stack.state()
    assert "pending_operations" not in state
    assert lost["urn"] in {each["urn"] for each in state["resources"]}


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
