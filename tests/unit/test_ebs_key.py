"""An account whose default EBS key is its own."""

import pytest

from ekspath.testing import FakeAccount, deploy
from tests.stacks import BASE, patched
from tests.unit.cases.given import default_key
from tests.unit.cases.parts import KEY, system

USERS = patched({"addons": {"aws-ebs-csi-driver": True}, "karpenter": True, "autoMode": True})
OTHER_KEY = f"{KEY}-2"


def policies_with(stack, key):
    return [each.name for each in stack.all("RolePolicy") if f'"{key}"' in each.inputs["policy"]]


def test_whatever_makes_volumes_may_use_the_key_and_groups_wait_for_the_grant():
    stack = deploy(USERS, FakeAccount(**default_key()))
    grant = stack.one("Grant")
    assert grant.inputs["keyId"] == KEY
    assert grant.inputs["granteePrincipal"].endswith("/AWSServiceRoleForAutoScaling")
    assert stack.waits_for(stack.one("NodeGroup"), grant)
    assert policies_with(stack, KEY) == ["eks", "eks-aws-ebs-csi-driver", "eks-karpenter"]


def test_a_new_default_key_rolls_no_node():
    account = FakeAccount()
    before = deploy(BASE, account)
    account.answers = default_key()["answers"]
    after = deploy(BASE, account)
    assert after.changes_since(before) == ([after.one("Grant")], [], [])
    assert "group-changes" not in after.codes


def test_an_earlier_default_stays_usable_for_its_volumes_and_a_failed_look_up_takes_nothing_away():
    account = FakeAccount(**default_key())
    deploy(USERS, account)
    account.answers["getDefaultKmsKey"] = {"keyArn": OTHER_KEY}
    moved = deploy(USERS, account)
    assert moved.one("Grant").inputs["keyId"] == OTHER_KEY
    assert policies_with(moved, KEY) == policies_with(moved, OTHER_KEY) != []

    account.denied = {"getDefaultKmsKey"}
    blind = deploy(USERS, account)
    assert (blind.changes_since(moved), "not-checked" in blind.codes) == (([], [], []), True)


@pytest.mark.parametrize(
    ("change", "key", "granted"),
    [
        ({}, {"keyManager": "AWS"}, []),
        (system(grantDefaultKey=False), {}, []),
        (system(disk={"kmsKeyArn": OTHER_KEY}), {}, [OTHER_KEY]),
        (system(disk={"kmsKeyArn": KEY}, volumes={"/dev/xvdf": 10}), {}, [KEY]),
    ],
    ids=["AWS's key by its ARN", "turned off", "another key on every disk", "the same key by name"],
)
def test_no_grant_is_made_that_is_not_needed(change, key, granted):
    stack = deploy(patched(change), FakeAccount(**default_key(**key)), preview=True)
    assert [each.inputs["keyId"] for each in stack.all("Grant")] == granted
