"""What add-ons are installed with: their versions, their order and the CNI's switches."""

import json

import pytest

from ekspath.catalog.addon_config import CONFIG
from ekspath.catalog.pods import ADDON_PODS
from ekspath.testing import FakeAccount, deploy, review
from tests.stacks import patched
from tests.unit.cases.addons import DEDICATED, addon, dns
from tests.unit.cases.parts import both, extra, network, offline, system

PREFIXES = addon("vpc-cni", env={"ENABLE_PREFIX_DELEGATION": True})


def cni(stack):
    return stack.one("Addon", "eks-vpc-cni").inputs


def upgrade_with_cni(version):
    """Upgrade a cluster that runs this CNI from 1.35 to 1.36, and then preview it once more."""
    account = FakeAccount()
    deploy(patched({"version": "1.35", "addons": {"vpc-cni": {"version": version}}}), account)
    return deploy(patched({}), account), deploy(patched({}), account, preview=True)


def test_an_upgrade_moves_the_cni_by_one_minor():
    upgraded, _ = upgrade_with_cni("v1.22.0-eksbuild.1")
    assert cni(upgraded)["addonVersion"] == "v1.23.0-eksbuild.1"


def test_an_upgrade_leaves_a_cni_that_would_skip_a_minor_and_so_does_the_next_preview():
    upgraded, again = upgrade_with_cni("v1.20.4-eksbuild.1")
    assert cni(upgraded)["addonVersion"] == "v1.20.4-eksbuild.1"
    for key in ("addonVersion", "tags"):
        assert cni(again)[key] == cni(upgraded)[key]


def test_prefix_delegation_covers_windows():
    stack = deploy(patched(both(network(prefixDelegation=True), extra(os="windows-2022"))), preview=True)
    assert json.loads(cni(stack)["configurationValues"])["enableWindowsPrefixDelegation"] == "true"


def test_prefixes_in_the_cnis_variables_raise_max_pods_unless_the_group_sets_its_own():
    stack = deploy(patched(both(PREFIXES, extra(kubeletArgs="--max-pods=40"))), preview=True)
    assert "maxPods: 110" in stack.one("LaunchTemplate", "eks-system").user_data
    assert "maxPods" not in stack.one("LaunchTemplate", "eks-extra").user_data


@pytest.mark.parametrize("kind", ["managed", "self-managed"])
def test_a_running_group_does_not_roll_to_get_that_limit_and_does_roll_to_lose_it(kind):
    def template_version(stack):
        return stack.one("NodeGroup" if kind == "managed" else "Group").inputs["launchTemplate"]["version"]

    account, plain = FakeAccount(), system(kind=kind)
    before = template_version(deploy(patched(plain), account))
    for _ in range(2):
        stack = deploy(patched(both(plain, PREFIXES)), account)
        assert (template_version(stack), "group-changes" in stack.codes) == (before, False)
    assert "group-changes" in review(patched(plain), account).codes


def test_security_groups_for_pods_give_the_cluster_role_its_policy():
    def has_policy(change):
        attachments = deploy(patched(change), preview=True).all("RolePolicyAttachment")
        return any(each.inputs["policyArn"].endswith("/AmazonEKSVPCResourceController") for each in attachments)

    assert has_policy(addon("vpc-cni", env={"ENABLE_POD_ENI": True}))
    assert not has_policy(addon("vpc-cni", env={"ENABLE_POD_ENI": "false"}))


def test_adot_comes_after_cert_manager():
    stack = deploy(patched(both(addon("adot"), addon("cert-manager"))), preview=True)
    assert stack.waits_for(stack.one("Addon", "eks-adot"), stack.one("Addon", "eks-cert-manager"))


def test_a_finding_says_why_each_group_is_unfit():
    (finding,) = offline(both(DEDICATED, extra(os="windows-2022")))
    assert "`extra` runs Windows; `system` has the taint dedicated, which it does not tolerate" in finding.message


def test_a_finding_counts_the_pods_that_fit():
    (finding,) = offline(both(system(maxPods=5, size=2), dns(replicaCount=5)))
    assert "have room for 4 pods, and coredns would need 5" in finding.message


def test_the_catalog_places_pods_by_sections_that_their_add_on_has():
    assert ADDON_PODS.keys() == CONFIG.keys()
    for name, rows in ADDON_PODS.items():
        assert {row.section for row in rows} <= {"", *CONFIG[name].fields}, name
