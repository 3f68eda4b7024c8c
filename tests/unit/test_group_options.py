"""What a team brings to a group changes a resource, and an edit of it is announced."""

import subprocess
from email import message_from_string
from functools import partial

import pytest

from ekspath.testing import FakeAccount, deploy, review
from tests.stacks import patched
from tests.unit.cases.given import ED25519, JOINING, MIME, SELECTOR, TEMPLATE
from tests.unit.cases.parts import AMI, A, both, existing, extra, own, system, verdict


def running(change, **account):
    fake = FakeAccount(**account)
    return fake, deploy(patched(change), fake)


def said(change, account):
    """The preview's findings. A note of a change is shown as what it says: `replaced` or `rolls`."""
    findings = [each for each in review(patched(change), account).findings if not each.code.endswith("-newer")]
    notes = [each for each in findings if each.code == "group-changes"]
    others = verdict(each for each in findings if each not in notes)
    actions = ["replaced" if "will be replaced" in each.message else "rolls" for each in notes]
    return [*actions, *(each.replace("nodeGroups.system", "@") for each in others)]


def test_a_public_key_is_imported_and_opens_no_port_and_only_a_new_key_rolls():
    account, first = running(system(ssh={"publicKey": f"{ED25519} ada@laptop\n"}))
    pair, template = first.one("KeyPair"), first.one("LaunchTemplate")
    assert (pair.inputs["publicKey"], pair.inputs["keyName"]) == (ED25519, template.inputs["keyName"])
    assert first.waits_for(template, pair)
    assert first.all("SecurityGroup", "system") == []

    assert said(system(ssh={"publicKey": f"{ED25519} ada@desktop"}), account) == []
    second = deploy(patched(system(ssh={"publicKey": ED25519[:-1] + "B"})), account)
    assert "group-changes" in second.codes
    assert second.changes_since(first).deleted == [pair]


def test_a_self_managed_group_with_a_key_and_no_ranges_has_no_rule():
    assert deploy(patched(own(ssh={"keyName": "ops"}))).one("SecurityGroup", "system").inputs["ingress"] == []


def test_a_group_runs_in_subnets_that_the_network_does_not_list_and_other_ones_replace_it():
    account, first = running(both(existing(), system(subnetIds=["subnet-5", "subnet-4"])))
    assert first.one("NodeGroup").inputs["subnetIds"] == ["subnet-4", "subnet-5"]
    assert said(both(existing(), system(subnetIds=["subnet-4", "subnet-5"])), account) == []
    assert said(both(existing(), system(subnetIds="subnet-4")), account) == ["replaced"]


def test_per_zone_splits_a_groups_own_subnets():
    made = deploy(patched(both(existing(), system(subnetIds=["subnet-4", "subnet-5", "subnet-7"], perZone=True))))
    assert [each.inputs["subnetIds"] for each in made.all("NodeGroup")] == [["subnet-5"], ["subnet-4", "subnet-7"]]


def test_a_later_script_is_written_out_unchanged_and_ordered_after_nodeadm(tmp_path):
    script = "echo 'it''s' \"$HOME\" {x} 100%\n"
    data = deploy(patched(system(postBootstrap=script))).one("LaunchTemplate").user_data
    (part,) = message_from_string(data).get_payload()
    stand_in = 'systemd-run() { echo "$@"; }\n'

    shell = stand_in + part.get_payload().replace("/var/lib", str(tmp_path))
    ran = subprocess.run(["bash", "-c", shell], capture_output=True, text=True, check=True)

    assert (tmp_path / "ekspath-post-bootstrap").read_text() == f"#!/bin/bash\n{script}"
    assert {"--no-block", "After=nodeadm-run.service", f"{tmp_path}/ekspath-post-bootstrap"} <= set(ran.stdout.split())


def test_on_windows_a_later_script_follows_the_bootstrap():
    made = deploy(patched(extra(kind="self-managed", os="windows-2022", postBootstrap="Write-Output done")))
    assert made.one("LaunchTemplate", "extra").user_data.endswith("6>&1\nWrite-Output done\n</powershell>\n")


def test_own_user_data_is_all_that_a_node_gets_and_its_placeholders_are_filled():
    assert deploy(patched(system(userData=MIME))).one("LaunchTemplate").user_data == MIME
    made = deploy(patched(own(userData=JOINING + " {{ekspath.labels}} {{ jinja }}", labels={"a": "b"})))
    endpoint = made.one("Cluster").outputs["endpoint"]
    assert made.one("LaunchTemplate").user_data == f"join demo {endpoint} ekspath/group=system,a=b {{{{ jinja }}}}\n"


@pytest.mark.parametrize("key", ["postBootstrap", "userData"])
def test_an_edit_of_a_script_rolls_the_group_and_says_so(key):
    account, _ = running(system(**{key: MIME}))
    assert said(system(**{key: MIME + "\n"}), account) == []
    after = deploy(patched(system(**{key: MIME.replace("hi", "ho")})), account)
    assert "group-changes" in after.codes
    assert after.one("NodeGroup").inputs["launchTemplate"]["version"] == "2"


def test_a_teams_template_rolls_only_when_the_file_names_another_version():
    account, first = running(system(launchTemplate={"name": "team", "version": 1}), answers=_template(id="lt-0abc"))
    assert first.one("NodeGroup").inputs["launchTemplate"] == {"id": "lt-0abc", "version": "1"}
    assert first.all("LaunchTemplate") == []

    account.answers, account.releases = _template(latestVersion=2, imageId=AMI, instanceType="c7i.large"), 1
    again = deploy(patched(system(launchTemplate=TEMPLATE)), account)
    assert again.changes_since(first) == ([], [], [])
    assert again.codes <= {"addon-newer", "image-newer"}
    second = system(launchTemplate=TEMPLATE | {"version": 2}, instanceTypes="c7i.large")
    assert said(second, account) == ["replaced"]

    account.answers = _template(latestVersion=2)
    rolled = deploy(patched(system(launchTemplate=TEMPLATE | {"version": 2})), account)
    assert "system will roll" in next(each.message for each in rolled.findings if each.code == "group-changes")
    assert rolled.one("NodeGroup").inputs["launchTemplate"]["version"] == "2"


def _template(**contents):
    return {"getLaunchTemplate": contents}


def test_an_image_and_a_type_in_a_teams_template_are_not_sent_again():
    stack = system(launchTemplate=TEMPLATE)
    account, made = running(stack, answers=_template(imageId=AMI, instanceType="m7i.large"))
    assert made.one("NodeGroup").inputs.keys().isdisjoint({"amiType", "version", "releaseVersion", "instanceTypes"})
    account.answers = _template(latestVersion=2)
    assert said(stack, account) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [(None, TEMPLATE), (TEMPLATE, None), (TEMPLATE, TEMPLATE | {"id": "lt-0def"})],
    ids=["to a team's", "from a team's", "between two"],
)
def test_another_template_replaces_the_group_and_says_so(before, after):
    account, _ = running(system(launchTemplate=before))
    assert said(system(launchTemplate=after), account) == ["replaced"]
    replaced = deploy(patched(system(launchTemplate=after)), account)
    assert replaced.one("NodeGroup").options["replaceOnChanges"] == ["*"]
    assert said(system(launchTemplate=after), account) == []


def test_a_roll_of_a_teams_template_that_failed_needs_a_refresh():
    stack = system(launchTemplate=TEMPLATE | {"version": 2})
    account, first = running(stack, answers=_template(latestVersion=2))
    first.one("NodeGroup").outputs["launchTemplate"]["version"] = "1"
    assert said(stack, account) == ["rolls", "template-needs-refresh @.launchTemplate.version"]


def test_a_selector_puts_plain_and_new_types_first_and_leaves_out_what_a_zone_lacks():
    offered = ["g6.large", "m4.large", "m6a.large", "m7i.large", "m7id.large", "m8i.large", "t3.large"]

    def zones(given):
        return {"locations": [A]} if given["filters"][0]["values"] == ["m8i.large"] else {}

    answers = {"getInstanceTypes": {"instanceTypes": offered}, "getInstanceTypeOfferings": zones}
    _, made = running(system(**SELECTOR), answers=answers)
    assert made.one("NodeGroup").inputs["instanceTypes"] == ["m7i.large", "m6a.large", "m7id.large", "t3.large"]


def test_a_selectors_architecture_decides_the_image():
    selector = {"vcpus": 4, "memory": 8, "architecture": "arm64"}
    inputs = deploy(patched(system(instanceTypes=None, instanceSelector=selector))).one("NodeGroup").inputs
    assert (inputs["instanceTypes"][0], inputs["amiType"]) == ("c7g.xlarge", "AL2023_ARM_64_STANDARD")


@pytest.mark.parametrize("kind", [system, partial(own, rollout="rolling")], ids=["managed", "self-managed"])
def test_chosen_types_are_kept_until_the_selector_changes(kind):
    account, first = running(kind(**SELECTOR), answers={"getInstanceTypes": {"instanceTypes": ["m6i.large"]}})
    account.answers = {}
    again = deploy(patched(kind(**SELECTOR)), account)
    assert (again.changes_since(first), again.codes - {"addon-newer"}) == (([], [], []), set())
    larger = kind(instanceTypes=None, instanceSelector={"vcpus": 2, "memory": 16})
    assert said(larger, account) == ["replaced", "types-selected @.instanceSelector"]


def test_a_selector_that_describes_a_groups_types_replaces_nothing():
    account, _ = running({})
    assert said(system(**SELECTOR), account) == []
