"""New images, new add-on versions and new Kubernetes versions. One cluster goes from 1.33 to 1.37, in order."""

import re
from itertools import pairwise

import pytest

from tests.e2e.day_two import GROUP_TYPES, TWO_ZONES, Deployment, changed, findings, group, step_of
from tests.stacks import patched

GROUPS = {
    "system": group(size={"min": 1, "max": 4}),
    "web": group(rollout={"after": ["system"]}),
    "rolled": group("self-managed", rollout={"policy": "rolling", "after": ["web"]}),
    "own": group("self-managed"),
}


@pytest.fixture(scope="module")
def live(project):
    deployment = Deployment(project, patched({"version": "1.33", "network": TWO_ZONES, "nodeGroups": GROUPS}))
    deployment.up()
    return deployment


def releases(live):
    return {name: each["releaseVersion"] for name, each in live.managed_groups().items()}


def template_images(live):
    groups = live.scaling_groups()
    ids = {name: groups[name]["LaunchTemplate"]["LaunchTemplateId"] for name in ("own", "rolled")}
    describe = live.ec2.describe_launch_template_versions
    newest = {name: describe(LaunchTemplateId=each, Versions=["$Latest"]) for name, each in ids.items()}
    return {name: it["LaunchTemplateVersions"][0]["LaunchTemplateData"]["ImageId"] for name, it in newest.items()}


def kubelets(live):
    """The minor version of each group's one node."""
    return {
        node["metadata"]["labels"]["ekspath/group"]: node["status"]["nodeInfo"]["kubeletVersion"][1:5]
        for node in live.nodes()
    }


def offered(found, code, key):
    """What a finding says to write."""
    return {path: re.search(rf"{key}: ([\w.-]+)", text)[1] for (each, path), text in found.items() if each == code}


def test_what_aws_publishes_changes_nothing_until_the_noted_versions_are_written(live):
    before, addons = live.instances(), live.addon_versions()
    live.control.publish()
    preview = live.preview(None, "--refresh")
    assert preview.changes == []

    (release,) = offered(findings(preview), "image-newer", "release").values()
    version = offered(findings(preview), "addon-newer", "version")["addons.coredns"]
    pin = {"image": {"release": release}}
    result = live.up({"nodeGroups": {"web": pin, "rolled": pin}, "addons": {"coredns": {"version": version}}})
    assert changed(result) == {
        ("update", "NodeGroup", "eks-web"),
        ("update", "LaunchTemplate", "eks-rolled"),
        *((op, "Group", "eks-rolled") for op in ("create-replacement", "replace", "delete-replaced")),
        ("update", "Addon", "eks-coredns"),
    }
    assert releases(live)["web"] == release != releases(live)["system"]
    assert live.addon_versions() == addons | {"coredns": version} != addons
    assert {name for name, now in live.instances().items() if now != before[name]} == {"web", "rolled"}


def test_a_template_edit_keeps_a_pin(live):
    pinned, images = releases(live)["web"], template_images(live)
    live.control.publish()
    result = live.up({"nodeGroupDefaults": {"disk": 60}})
    assert releases(live)["web"] == pinned < releases(live)["system"]
    assert template_images(live) == images
    assert "EKS takes the newest release" in findings(result)["group-changes", "nodeGroups.system"]
    assert live.preview().changes == []


def test_one_up_takes_the_control_plane_then_the_cni_then_the_groups_in_order_then_coredns(live):
    addons, unpinned = live.addon_versions(), {"image": None}
    result = live.up({"version": "1.34", "addons": None, "nodeGroups": {"web": unpinned, "rolled": unpinned}})
    assert {name for op, _, name in changed(result) if op != "update"} == {"eks-rolled"}
    for addon in ("eks-vpc-cni", "eks-kube-proxy"):
        order = [("Cluster", "eks"), ("Addon", addon), ("NodeGroup", "eks-system"), ("NodeGroup", "eks-web")]
        order += [("Group", "eks-rolled"), ("Addon", "eks-coredns")]
        steps = [step_of(result, "create-replacement" if "Group" in each else "update", *each) for each in order]
        assert all(first.finished < then.started for first, then in pairwise(steps))
    assert live.cluster()["version"] == "1.34"
    assert not addons.items() & live.addon_versions().items()
    assert kubelets(live) == {"system": "1.34", "web": "1.34", "rolled": "1.34", "own": "1.33"}


def test_groups_are_held_back_through_a_second_upgrade(live):
    before, hold = live.instances(), {"version": "1.34"}
    result = live.up({"version": "1.35", "nodeGroups": {"web": hold, "rolled": hold}})
    assert {step.name for step in result.changes if step.type in GROUP_TYPES} == {"eks-system", "eks-own"}
    assert {name for name, now in live.instances().items() if now != before[name]} == {"system"}
    assert kubelets(live) == {"system": "1.35", "web": "1.34", "rolled": "1.34", "own": "1.33"}


def test_creating_or_replacing_a_held_back_managed_group_is_refused(live):
    edits = {"new": group(version="1.34"), "web": {"capacity": "spot", "allowReplacement": True}}
    found = live.refused({"nodeGroups": edits})
    assert {path for code, path in found if code == "held-back-group-created"} == {
        "nodeGroups.new.version",
        "nodeGroups.web.version",
    }


def test_a_third_upgrade_brings_the_held_groups_along(live):
    live.up({"version": "1.36", "nodeGroups": {"web": {"version": None}, "rolled": {"version": None}}})
    assert kubelets(live) == {"system": "1.36", "web": "1.36", "rolled": "1.36", "own": "1.33"}
    assert live.preview(None, "--refresh").changes == []


def test_an_upgrade_waits_for_self_managed_nodes_that_it_would_leave_too_far_behind(live):
    assert "on 1 of the self-managed nodes" in live.refused({"version": "1.37"})["upgrade-invalid", "version"]
    (node,) = live.instances()["own"]
    live.scaling.terminate_instance_in_auto_scaling_group(InstanceId=node, ShouldDecrementDesiredCapacity=False)
    live.control.settle()
    assert kubelets(live)["own"] == "1.36"


@pytest.mark.parametrize(("version", "next_step"), [("1.38", 'write "1.37"'), ("1.35", 'write "1.36"')])
def test_two_minors_up_and_a_downgrade_are_refused_with_the_next_step(live, version, next_step):
    assert next_step in live.refused({"version": version})["upgrade-invalid", "version"]


def test_a_cluster_that_is_ahead_of_its_file_is_refused_and_the_next_step_works(live):
    live.eks.update_cluster_version(name=live.name, version="1.37")
    assert 'write "1.37", and run `pulumi up --refresh`' in live.refused()["upgrade-invalid", "version"]

    result = live.up({"version": "1.37"}, "--refresh")
    assert "Cluster" not in {kind for _, kind, _ in changed(result)}
    assert kubelets(live) == {"system": "1.37", "web": "1.37", "rolled": "1.37", "own": "1.36"}
