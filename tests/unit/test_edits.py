"""A second run on an account that remembers the first."""

import copy

import pulumi
import pytest

from ekspath import ClusterSpec, EksCluster
from ekspath.testing import FakeAccount, deploy, review
from tests.stacks import BASE, patched
from tests.unit.cases.tuned import deployed


@pytest.fixture
def account():
    return FakeAccount(resources=copy.deepcopy(deployed("plain").resources))


def test_new_images_and_add_ons_change_nothing_and_an_autoscalers_size_is_kept(account):
    (group,) = (each for each in account.resources if each.is_a("NodeGroup"))
    group.outputs["scalingConfig"]["desiredSize"] = 3
    account.releases = 2

    again = deploy(BASE, account)

    after = again.one("NodeGroup")
    assert again.changes_since(deployed("plain")) == ([], [after], [])
    assert after.inputs == group.inputs | {"scalingConfig": {"minSize": 2, "maxSize": 4, "desiredSize": 3}}
    assert "scalingConfig.desiredSize" in after.options["ignoreChanges"]


def test_a_renamed_stack_finds_its_cluster_and_rolls_nothing(account):
    account.stack = "renamed"
    assert review(BASE, account).codes == {"addon-newer"}


def self_managed(**options):
    return patched({"nodeGroups": {"system": {"kind": "self-managed", **options}}})


def test_a_self_managed_group_keeps_the_security_group_that_its_old_nodes_hold():
    account = FakeAccount()
    deploy(self_managed(ingress={"web": {"port": 443, "cidrs": "10.8.0.0/16"}}), account)
    after = deploy(self_managed(), account)
    assert after.one("SecurityGroup", "system").inputs["ingress"] == []
    assert "group-changes" not in after.codes


def test_a_self_managed_group_cannot_leave_the_placement_group_that_its_nodes_are_in():
    account, hardware = FakeAccount(), {"instanceTypes": "c6in.32xlarge", "zones": "us-east-1a"}
    deploy(self_managed(efa=True, **hardware), account)
    assert deploy(self_managed(**hardware), account).drained == ["system"]


def test_one_number_is_a_fixed_size_whatever_the_defaults_say():
    stack = patched({"nodeGroupDefaults": {"size": {"min": 1, "max": 9}}, "nodeGroups": {"system": {"size": 3}}})
    scaling = deploy(stack, preview=True).one("NodeGroup").inputs["scalingConfig"]
    assert scaling == {"minSize": 3, "maxSize": 3, "desiredSize": 3}


def test_auto_mode_gets_subnets_that_nodes_can_use_and_only_at_creation(account):
    born = deploy(patched({"autoMode": True}))
    private = sorted(subnet.outputs["id"] for subnet in born.all("Subnet") if "private" in subnet.name)
    assert born.one("Cluster").inputs["vpcConfig"]["subnetIds"] == private
    assert "auto-mode-subnets" in review(patched({"autoMode": True}), account).codes


def test_only_a_group_that_is_to_be_created_waits_for_aws_auth(account):
    after = deploy(patched({"nodeGroups": {"new": {"instanceTypes": "m7i.large"}}}), account)
    aws_auth, entry = after.one("ConfigMap"), after.one("AccessEntry", "managed")
    assert after.waits_for(after.one("NodeGroup", "new"), aws_auth)
    assert not after.waits_for(after.one("NodeGroup", "system"), aws_auth)
    assert after.waits_for(after.one("NodeGroup", "system"), entry)


def system(**options):
    return patched({"nodeGroups": {"system": options}})


def test_new_tags_reach_the_template_only_with_an_edit_that_rolls_the_nodes_anyway(account):
    def template(**options):
        made = deploy(system(**options), account).one("LaunchTemplate")
        return made.outputs["latestVersion"], made.inputs["tagSpecifications"][0]["tags"].get("team")

    assert template(tags={"team": "red"}) == (1, None)
    assert template(tags={"team": "red"}, disk=80) == (2, "red")


def test_an_output_that_changes_the_template_cannot_take_a_group_off_its_pin():
    def run(script, release):
        def program():
            stack = system(preBootstrap=pulumi.Output.from_input(script), image={"release": release})
            EksCluster("eks", ClusterSpec.model_validate(stack))

        return deploy(program, account, refusal_ok=True)

    account = FakeAccount()
    run("echo one", "1.36.2-20260710")
    account.releases = 1
    assert run("echo one", "1.36.2-20260710").drained == []

    replaced = run("echo two", "1.36.2-20260710")
    assert (replaced.drained, replaced.one("NodeGroup").inputs["releaseVersion"]) == (["system"], "1.36.2-20260710")
    assert run("echo three", "1.36.2-20260711").drained == []


@pytest.mark.parametrize("edit", [{"disk": 80}, {"image": {"release": "1.36.2-20260711"}}], ids=["disk", "release"])
def test_a_held_back_managed_group_cannot_roll_and_is_offered_no_patch(account, edit):
    account.releases = 1
    upgrade = {"version": "1.37"}
    assert review(system(version="1.36") | upgrade, account).codes == {"cluster-upgrades"}
    assert review(system(version="1.36", **edit) | upgrade, account).codes == {"cluster-upgrades", "pin-lost"}
