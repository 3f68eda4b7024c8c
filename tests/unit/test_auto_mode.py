"""Auto Mode gets pod subnets that a NodeClass can select, and no object of the CNI that it lacks."""

from ekspath.testing import deploy
from tests.stacks import patched
from tests.unit.cases.together import AUTO_MODE_PODS


def test_pod_subnets_are_tagged_for_a_node_class_and_get_no_eni_config():
    stack = deploy(patched(AUTO_MODE_PODS))
    pods = [each.inputs for each in stack.all("Subnet") if each.inputs["tags"]["ekspath:tier"] == "pods"]
    assert [(each["cidrBlock"][:7], each["tags"]["ekspath:stack"]) for each in pods] == [
        ("100.64.", "ekspath/test")
    ] * 3
    assert (stack.all("ENIConfig"), stack.all("Addon")) == ([], [])
    assert list(stack.outputs["nodeRoleArns"]) == ["auto-mode"]


def test_groups_beside_auto_mode_still_get_their_eni_configs():
    beside = {key: value for key, value in AUTO_MODE_PODS.items() if key != "nodeGroups"}
    assert len(deploy(patched(beside)).all("ENIConfig")) == 3
