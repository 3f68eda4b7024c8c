"""The user data of each operating system and kind of group."""

import email
import tomllib

import jsonschema
import pytest
import tomli_w
import yaml

from ekspath.testing import FakeAccount, deploy
from tests.stacks import patched
from tests.unit.cases.parts import A, B, system
from tests.unit.cases.tuned import deployed

COMMON = {"instanceTypes": ["m7id.large"], "labels": {"team": "data"}, "taints": ["spot=yes:PreferNoSchedule"]}
KUBELET = {"kubeletArgs": ["--v=4"], "maxPods": 20}
SYSTEMS = {
    "al2023": KUBELET | {"preBootstrap": "date", "kubeletConfig": {"podPidsLimit": 4096}, "localStorage": "RAID0"},
    "bottlerocket": {"settings": {"kernel": {"lockdown": "integrity"}}, "maxPods": 20, "localStorage": "RAID0"},
    "windows-2022": {"preBootstrap": "Get-Date"},
}
GROUPS = {
    f"{os}-{kind}": COMMON | options | {"os": os, "kind": kind}
    for os, options in SYSTEMS.items()
    for kind in ("managed", "self-managed")
}
GROUPS |= {
    f"{os}-custom-image": GROUPS[f"{os}-managed"] | {"image": {"id": f"ami-{number}"}}
    for number, os in enumerate(SYSTEMS)
}
GROUPS["windows-2022-self-managed"] |= KUBELET


def only(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


# The fields of nodeadm/doc/api.md in awslabs/amazon-eks-ami that ekspath may write. nodeadm drops others silently.
TEXT = {"type": "string"}
DETAILS = ["name", "apiServerEndpoint", "certificateAuthority", "cidr"]
NODE_CONFIG = only(
    apiVersion={"const": "node.eks.aws/v1alpha1"},
    kind={"const": "NodeConfig"},
    spec=only(
        cluster=only(**dict.fromkeys(DETAILS, TEXT)) | {"required": DETAILS},
        instance=only(localStorage=only(strategy={"enum": ["RAID0", "RAID10", "Mount"]})),
        kubelet=only(config={"type": "object"}, flags={"type": "array", "items": TEXT}),
    ),
) | {"required": ["apiVersion", "kind", "spec"]}


@pytest.fixture(scope="module")
def user_data():
    windows_image = {"getAmi": lambda given: {"platform": "windows"} if "ami-2" in str(given) else {}}
    cluster = patched({"network": {"zones": [A, B], "egress": "single-nat"}, "access": {"mode": "API"}})
    stack = deploy(cluster | {"nodeGroups": GROUPS}, FakeAccount(answers=windows_image))
    return {name: stack.one("LaunchTemplate", f"eks-{name}").user_data for name in GROUPS}


@pytest.mark.parametrize("group", GROUPS)
def test_user_data_stays_as_it_is(group, user_data, snapshot):
    """Any change here rolls the nodes of everyone who has such a group."""
    snapshot(f"user-data/{group}.txt", user_data[group])


@pytest.mark.parametrize("kind", ["managed", "self-managed", "custom-image"])
def test_al2023_gets_only_fields_that_nodeadm_knows_and_the_cluster_unless_eks_adds_it(kind, user_data):
    parts = email.message_from_string(user_data[f"al2023-{kind}"]).get_payload()
    assert [part.get_content_type() for part in parts] == ["application/node.eks.aws", "text/x-shellscript"]
    config = yaml.safe_load(parts[0].get_payload(decode=True))
    jsonschema.Draft202012Validator(NODE_CONFIG).validate(config)
    assert config["spec"].get("cluster", {}).get("cidr") == (None if kind == "managed" else "172.20.0.0/16")


def test_bottlerocket_finds_dns_at_the_tenth_service_address(user_data):
    assert (
        tomllib.loads(user_data["bottlerocket-self-managed"])["settings"]["kubernetes"]["cluster-dns-ip"]
        == "172.20.0.10"
    )


def test_a_managed_group_that_needs_nothing_has_no_user_data():
    assert "userData" not in deployed("plain").one("LaunchTemplate").inputs


def bottlerocket_user_data(settings):
    stack = deploy(patched(system(os="bottlerocket", settings=settings)), preview=True)
    return stack.one("LaunchTemplate").user_data


def test_bottlerocket_gets_its_settings_in_the_form_that_it_takes():
    written = {
        "boot": {"kernel-parameters": {"mitigations": "off"}},
        "kernel.sysctl": {"net": {"core": {"somaxconn": 4096}}, "vm.swappiness": 0},
        "kubernetes": {
            "eviction-hard": {"memory": {"available": "15%"}},
            "kube-reserved": {"cpu": 1},
            "max-pods": "50",
            "node-labels": {"example": {"com/gpu": True}},
        },
    }
    assert tomllib.loads(bottlerocket_user_data(written))["settings"] == {
        "boot": {"kernel-parameters": {"mitigations": ["off"]}},
        "kernel": {"sysctl": {"net.core.somaxconn": "4096", "vm.swappiness": "0"}},
        "kubernetes": {
            "eviction-hard": {"memory.available": "15%"},
            "kube-reserved": {"cpu": "1"},
            "max-pods": 50,
            "node-labels": {"example.com/gpu": "true"},
        },
    }


def test_bottlerocket_settings_that_have_that_form_are_written_as_they_are():
    settings = {
        "container-registry": {"mirrors": {"quay": ["https://mirror.example.com"]}},
        "host-containers": {"admin": {"enabled": True}},
        "kernel": {"modules": {"sctp": {"allowed": False}}, "sysctl": {"vm.swappiness": "0"}},
        "kubernetes": {
            "cluster-dns-ip": "169.254.20.10",
            "image-gc-high-threshold-percent": "90",
            "image-gc-low-threshold-percent": 70,
            "node-taints": {"spot": "yes:PreferNoSchedule"},
        },
    }
    assert bottlerocket_user_data(settings) == tomli_w.dumps({"settings": settings})
