"""How findings are gathered and reported: all at once, before any resource, with as few look-ups as can be."""

import json

import pytest

from ekspath import ClusterSpec, EksCluster, Finding, RefusedError, Severity
from ekspath.testing import FakeAccount, deploy, review
from tests.stacks import BASE, patched
from tests.unit.cases.parts import IAM, KEY, SSH, A, E, access, both, extra, network, offline, own, system, verdict

OPEN_API = {"endpoint": {"publicCidrs": ["0.0.0.0/0"]}}
WITH_REFERENCES = patched(both(system(ssh=SSH, disk={"kmsKeyArn": KEY}), extra()))


def test_wrong_types_wrong_meanings_and_what_the_account_lacks_come_in_one_report():
    change = both(
        {"deletionProtection": "sometimes"},
        network(zones=[A, E]),
        access(admins=[f"{IAM}:role/platform-admin", f"{IAM}:group/ops"], entries=["ops"]),
        system(capacity="cheap", size={"min": 9}, labels={"node-role.kubernetes.io/a": "b"}, efa=True, disk="big"),
        extra(instanceTypes=["m7i.lrage"]),
    )
    assert verdict(review(patched(change)).findings) == [
        "group-conflict nodeGroups.system.efa",
        "instance-type-unknown nodeGroups.extra.instanceTypes",
        "label-reserved nodeGroups.system.labels.node-role.kubernetes.io/a",
        "principal-invalid access.admins.1",
        "size-invalid nodeGroups.system.size",
        "value-invalid access.entries.0.arn",
        "value-invalid deletionProtection",
        "value-invalid nodeGroups.system.capacity",
        "value-invalid nodeGroups.system.disk.size",
        "zone-unsupported network.zones",
    ]


@pytest.mark.parametrize(
    ("change", "only"),
    [
        (system(kind="self-manged", spot={"maxPrice": 0.1}), "value-invalid nodeGroups.system.kind"),
        (system(os="botlerocket", settings={"motd": "hi"}), "value-invalid nodeGroups.system.os"),
        (system(size={"min": "two", "max": 0}), "value-invalid nodeGroups.system.size.min"),
        (network(zones=None, zone=[A]), "key-unknown network.zone"),
        (access(admins=None, admin=f"{IAM}:role/a"), "key-unknown access.admin"),
        ({"endpoint": {"publicCidrs": "office"}}, "value-invalid endpoint.publicCidrs.0"),
        ({"nodeGroups": ["system"]}, "value-invalid nodeGroups"),
        ({"nodeGroupDefaults": {"instanceTypes": {"a": 1}}}, "value-invalid nodeGroupDefaults.instanceTypes.0"),
    ],
)
def test_what_depends_on_a_wrong_value_is_not_judged(change, only):
    assert verdict(offline(change)) == verdict(review(patched(change)).findings) == [only]


@pytest.mark.parametrize("preview", [True, False])
def test_a_refusal_registers_no_resource(preview):
    refused = deploy(patched(network(zones=[A, E])), preview=preview, refusal_ok=True)
    assert (refused.resources, refused.codes) == ([], {"zone-unsupported"})


def test_a_refusal_lists_each_error_with_its_place_and_its_fix():
    with pytest.raises(RefusedError) as refusal:
        deploy(patched(both(network(zones=[A, E]), own(size={"min": 9}))))
    assert str(refusal.value).splitlines() == [
        "ekspath refused this stack: 2 errors.",
        "",
        "error  network.zones  [zone-unsupported]",
        "  us-east-1e is use1-az3 in this account, and EKS cannot put a control plane there.",
        "  Fix: use us-east-1b, us-east-1c, us-east-1d or us-east-1f, "
        "or list only the other zones under network.controlPlaneZones.",
        "",
        "error  nodeGroups.system.size  [size-invalid]",
        "  `min` is 9, above `max` at 4.",
        "  Fix: lower `min` or raise `max`.",
    ]


def test_a_deployer_who_may_only_view_is_refused_at_up():
    viewer = access(admins=[f"{IAM}:role/ci"], entries=[{"arn": f"{IAM}:role/platform-admin", "policy": "view"}])
    assert review(patched(viewer), preview=False).codes == {"deployer-locked-out"}


def test_denied_advisory_look_ups_only_warn():
    advisory = {"getAddonVersion", "getClusterVersions", "getClusters", "getEips", "getInstanceTypeOfferings"}
    advisory |= {"getKey", "getKeyPair", "getLogGroup", "getServiceQuota"}
    findings = review(WITH_REFERENCES, FakeAccount(denied=advisory)).findings
    assert {(each.code, each.severity) for each in findings} == {("not-checked", Severity.WARNING)}


@pytest.mark.parametrize(
    "essential", ["getCallerIdentity", "getCluster", "getInstanceType", "getParameter", "readStackResourceOutputs"]
)
def test_a_denied_essential_look_up_refuses(essential):
    (finding,) = review(BASE, FakeAccount(denied={essential}), preview=False).findings
    assert (finding.code, finding.severity) == ("lookup-failed", Severity.ERROR)
    assert essential in finding.message


def test_each_question_is_asked_once():
    asked = [json.dumps(lookup, sort_keys=True) for lookup in review(WITH_REFERENCES).lookups]
    assert len(asked) == len(set(asked))
    assert sum(':getInstanceType"' in each for each in asked) == 1, "two groups share the type"


def test_silencing_one_code_leaves_the_others_and_every_error():
    change = both(
        OPEN_API, {"version": "1.34", "ignoreWarnings": ["api-open", "size-invalid"]}, system(size={"min": 9})
    )
    assert {each.code for each in offline(change)} == {"error-not-silenced", "size-invalid", "version-extended-support"}


def needs_an_owner(plan):
    if "owner" not in plan.cluster.tags:
        yield Finding("owner-missing", ("tags",), "Nobody owns it.", "add the tag `owner`.")


def prefers_spot(plan):
    for group in plan.groups:
        if group.spec.capacity != "spot":
            yield Finding("Not-Spot", group.path("capacity"), "It costs more.", "use spot.", Severity.WARNING)


def test_a_teams_error_refuses_beside_our_own():
    spec = ClusterSpec.model_validate(patched(system(size={"min": 9})))
    refused = deploy(lambda: EksCluster("eks", spec, checks=[needs_an_owner]), refusal_ok=True)
    assert (refused.resources, refused.codes) == ([], {"owner-missing", "size-invalid"})


def test_a_teams_checks_can_be_named_in_the_config():
    found = review(BASE, config={"ekspath:checks": f"{__name__}:prefers_spot"})
    assert verdict(found.findings) == ["Not-Spot nodeGroups.system.capacity"]


def test_a_teams_warning_is_silenced_by_its_own_code_and_its_error_is_not():
    silenced = {"ignoreWarnings": ["Not-Spot", "owner-missing"]}
    assert verdict(offline(silenced, team_checks=[prefers_spot, needs_an_owner])) == ["owner-missing tags"]


def test_a_teams_check_is_passed_over_where_it_reads_a_wrong_value():
    findings = offline(system(capacity="cheap"), team_checks=[prefers_spot, needs_an_owner])
    assert {each.code for each in findings} == {"owner-missing", "value-invalid"}
