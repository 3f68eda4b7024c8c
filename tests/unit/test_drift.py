"""What was changed by hand is named, and no guard depends on a tag."""

import copy

import pytest

from ekspath.testing import FakeAccount, deploy, review
from tests.stacks import BASE, patched
from tests.unit.cases.parts import IAM, access, own, system, verdict
from tests.unit.cases.tuned import deployed


@pytest.fixture
def account():
    return FakeAccount(resources=copy.deepcopy(deployed("plain").resources))


def one(account, kind, name=""):
    return next(each for each in account.resources if each.is_a(kind) and each.name.endswith(name))


def found(account, change=None):
    return [each for each in review(patched(change), account).findings if not each.code.endswith("-newer")]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        (system(instanceTypes="c7i.large"), ["group-changes nodeGroups.system"]),
        (system(disk=80), ["group-changes nodeGroups.system"]),
        ({"name": "other"}, ["cluster-replaced name"]),
        ({"controlPlane": {"roleArn": f"{IAM}:role/theirs"}}, ["cluster-replaced controlPlane.roleArn"]),
        ({"network": {"cidr": "10.1.0.0/16"}}, ["vpc-replaced network.cidr"]),
        ({"nodeGroups": {"system": None}}, ["group-removed nodeGroups.system", "no-nodes nodeGroups"]),
    ],
)
def test_the_guards_hold_with_every_tag_gone_from_aws_and_from_the_state(account, change, expected):
    for resource in account.resources:
        for outputs in (resource.outputs, resource.state):
            outputs.pop("tags", None)
    account.releases = 1
    assert verdict(found(account, change)) == expected


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("NatGateway", "az1"),
        ("RouteTable", "public"),
        ("SecurityGroup", "api"),
        ("Subnet", "public-use1-az1"),
        ("Role", "vpc-cni"),
        ("OpenIdConnectProvider", ""),
        ("AccessEntry", "managed"),
        ("Addon", "coredns"),
    ],
)
def test_a_resource_that_is_gone_is_named(account, kind, name):
    resource = one(account, kind, name)
    resource.outputs.clear()
    (finding,) = found(account)
    assert (finding.code, f"the {kind} {resource.name}." in finding.message) == ("resource-gone", True)


def test_a_cluster_whose_key_is_gone_is_not_replaced(account):
    one(account, "Key").outputs["keyState"] = "PendingDeletion"
    assert verdict(found(account)) == ["cluster-replaced controlPlane.kmsKeyArn", "resource-gone"]


def test_a_group_that_is_gone_is_replaced_even_without_a_refresh(account):
    group = one(account, "NodeGroup")
    group.outputs.clear()
    again = deploy(BASE, account)
    assert "group-gone" in again.codes
    assert again.one("NodeGroup").options["replaceOnChanges"] == ["*"]
    assert again.one("NodeGroup").inputs["tags"] != group.inputs["tags"]


def test_a_managed_group_outlives_its_template_until_its_next_roll(account):
    one(account, "LaunchTemplate").outputs.clear()
    assert verdict(found(account)) == ["group-gone nodeGroups.system"]
    assert deploy(patched(system(disk=80)), account).drained == ["system"]


@pytest.mark.parametrize(
    ("outputs", "path"),
    [
        ({"scalingConfig": {"minSize": 1, "maxSize": 9, "desiredSize": 3}}, "size"),
        ({"tags": {}}, "tags"),
        ({"labels": {"by": "hand"}}, "labels"),
        ({"taints": [{"key": "CriticalAddonsOnly", "effect": "NO_SCHEDULE"}]}, "taints"),
    ],
)
def test_a_groups_setting_that_was_changed_by_hand_is_named(account, outputs, path):
    one(account, "NodeGroup").outputs.update(outputs)
    (finding,) = found(account)
    assert (finding.code, finding.dotted_path) == ("group-drifted", f"nodeGroups.system.{path}")
    assert "--refresh" in finding.fix


def test_a_group_that_was_moved_to_a_version_made_by_hand_rolls_back_with_a_warning(account):
    one(account, "LaunchTemplate").outputs["latestVersion"] = 2
    one(account, "NodeGroup").outputs["launchTemplate"]["version"] = "2"
    again = deploy(BASE, account)
    assert {"group-drifted", "group-changes"} <= again.codes
    assert again.one("NodeGroup").inputs["launchTemplate"]["version"] == "3"


def test_an_entry_that_the_file_lists_is_not_drift_and_an_account_too_large_to_ask_says_so(account):
    users = [f"{IAM}:user/u{number:03}" for number in range(130)]
    account.answers = {
        "getUsers": {"arns": users},
        "getAccessEntry": lambda given: {"type": "STANDARD"} if given["principalArn"] == users[7] else {},
    }
    unlisted, partly = sorted(found(account), key=lambda each: each.code, reverse=True)
    assert (unlisted.code, users[7] in unlisted.message) == ("entry-unlisted", True)
    assert (partly.code, "30 roles" in partly.message) == ("entries-partly-checked", True)
    assert "entry-unlisted" not in review(patched(access(entries=[{"arn": users[7], "policy": "view"}])), account).codes


def test_a_new_certificate_authority_reaches_the_nodes_that_need_it_with_a_note():
    account, stack = FakeAccount(), patched(own(rollout="rolling"))
    deploy(stack, account)
    one(account, "Cluster").outputs["certificateAuthority"] = {"data": "bmV3"}
    again = deploy(stack, account)
    assert "group-changes" in again.codes
    assert "certificateAuthority: bmV3" in again.one("LaunchTemplate").user_data


def test_a_cluster_that_a_killed_run_left_is_to_be_imported_and_not_renamed():
    answers = {"getCluster": {"name": "demo", "tags": {"ekspath:stack": "ekspath/test"}}}
    (finding,) = review(BASE, FakeAccount(answers=answers)).findings
    assert (finding.code, "`ekspath recover STACK`" in finding.fix) == ("name-taken", True)
