"""What happened to users of the Terraform EKS module. The third failure has a file of its own: test_group_count.py."""

import json
import os
import re
import select
import socket
from pathlib import Path

import pytest
import yaml
from botocore.exceptions import ClientError

from tests.e2e.observing import PARALLEL, Cluster, changes
from tests.stacks import ROOT, config, patched

CONFIG_MAP = "kubernetes:core/v1:ConfigMap"
CI = "arn:aws:iam::123456789012:role/ci"
SCRIPT = "#!/bin/bash\necho one\necho two\n"

IN_BANNED_ZONE = patched(
    {
        "network": {"zones": ["us-east-1a", "us-east-1b", "us-east-1e"], "egress": "single-nat"},
        "nodeGroups": {"system": {"instanceTypes": ["m4.large"], "size": 3, "preBootstrap": {"file": "boot.sh"}}},
    }
)
FIXED = patched({"network": {"controlPlaneZones": ["us-east-1a", "us-east-1b"]}}, IN_BANNED_ZONE)

# Goes before the project's own program, in every test here.
WATCHED = """
import base64, json, os, sys
import pulumi

def forbid_processes(event, arguments):
    if event in {"os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen"}:
        raise SystemExit(f"The program started a process: {arguments}")

def rotate_authority(args):
    if args.type_ == "pulumi:providers:kubernetes" and "ROTATED" in os.environ:
        kubeconfig = json.loads(args.props["kubeconfig"])
        cluster = kubeconfig["clusters"][0]["cluster"]
        bundle = base64.b64decode(cluster["certificate-authority-data"]) * 2
        cluster["certificate-authority-data"] = base64.b64encode(bundle).decode()
        return pulumi.ResourceTransformResult({**args.props, "kubeconfig": json.dumps(kubeconfig)}, args.opts)

sys.addaudithook(forbid_processes)
pulumi.runtime.register_resource_transform(rotate_authority)
"""


@pytest.fixture(scope="module")
def stack(project):
    main = project.directory / "__main__.py"
    main.write_text(WATCHED + main.read_text())
    (project.directory / "boot.sh").write_text(SCRIPT)
    return project.stack("failures")


@pytest.fixture(scope="module")
def decoy(tmp_path_factory):
    """Another cluster, as the user's own kubeconfig would name it: a port that counts who connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        kubeconfig = tmp_path_factory.mktemp("decoy") / "config"
        document = {
            "current-context": "decoy",
            "contexts": [{"name": "decoy", "context": {"cluster": "decoy", "user": "decoy"}}],
            "clusters": [{"name": "decoy", "cluster": {"server": f"http://127.0.0.1:{server.getsockname()[1]}"}}],
            "users": [{"name": "decoy", "user": {}}],
        }
        kubeconfig.write_text(json.dumps(document))
        yield {"KUBECONFIG": str(kubeconfig)}, lambda: bool(select.select([server], [], [], 0)[0])


@pytest.fixture(scope="module")
def cluster(stack, decoy):
    stack.configure(config(FIXED))
    stack.up(*PARALLEL, env=decoy[0])
    return Cluster.of(stack)


def refusal(stack, **options):
    before = stack.project.sandbox.control.inventory()
    result = stack.up(check=False, **options)
    assert result.exit_code
    assert "Traceback" not in result.output
    assert [step for step in result.changes if step.type != "pulumi:pulumi:Stack"] == []
    assert stack.project.sandbox.control.inventory() == before
    return result.output


def test_1_a_missing_aws_command_is_noticed_before_anything_is_created(sandbox, stack, tmp_path):
    for directory in sandbox.env["PATH"].split(os.pathsep)[:2]:
        for program in Path(directory).iterdir():
            if program.name != "aws":
                (tmp_path / program.name).symlink_to(program)
    stack.configure(config(FIXED))

    assert "[aws-cli-missing]" in refusal(stack, env={"PATH": str(tmp_path)})


def test_2_a_zone_that_takes_no_control_plane_is_refused_with_those_that_do(stack):
    stack.configure(config(IN_BANNED_ZONE))

    output = refusal(stack)

    assert "[zone-unsupported]" in output
    assert {"us-east-1c", "us-east-1d", "us-east-1f"} <= set(re.findall(r"us-east-1\w", output.partition("Fix:")[2]))


def test_5_a_first_preview_needs_no_cluster(sandbox, stack, decoy):
    stack.configure(config(FIXED))

    result = stack.preview(*PARALLEL, env=decoy[0])

    assert [step.op for step in result.changes if step.type == CONFIG_MAP] == ["create"]


def test_2_nodes_run_in_that_zone_once_the_control_plane_leaves_it_out(cluster):
    zones = {node["metadata"]["labels"]["topology.kubernetes.io/zone"] for node in cluster.ready_nodes()}

    assert zones == {"us-east-1a", "us-east-1b", "us-east-1e"}


def test_2_eks_itself_would_have_refused_that_zone(sandbox, cluster):
    role, subnets = cluster.describe()["roleArn"], cluster.outputs["privateSubnetIds"]

    with pytest.raises(ClientError, match=r"UnsupportedAvailabilityZoneException.*us-east-1e"):
        sandbox.client("eks").create_cluster(name="raw", roleArn=role, resourcesVpcConfig={"subnetIds": subnets})


def test_4_aws_auth_lands_in_the_new_cluster_and_not_where_kubeconfig_points(sandbox, cluster, decoy):
    env, was_contacted = decoy

    aws_auth = cluster.get("configmap", "aws-auth", "--namespace=kube-system")

    assert "pulumi.com/patchForce" in aws_auth["metadata"]["annotations"]
    assert cluster.outputs["nodeRoleArns"]["managed"] in aws_auth["data"]["mapRoles"]
    assert not was_contacted()
    sandbox.run("kubectl", "version", "--request-timeout=1s", env=env, check=False)
    assert was_contacted()


def test_1_windows_line_ends_change_no_resource(stack, cluster):
    def with_script(text):
        group = {"instanceTypes": ["m7i.large"], "zones": ["us-east-1a"], "preBootstrap": text}
        return config(patched({"nodeGroups": {"inline": group}}, FIXED))

    stack.configure(with_script(SCRIPT))
    stack.up(*PARALLEL)
    stack.configure(with_script(SCRIPT.replace("\n", "\r\n")))
    for file in (stack.file, stack.project.directory / "boot.sh"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))

    assert changes(stack.preview(*PARALLEL)) == []


def test_4_and_5_with_no_kubeconfig_a_new_authority_and_another_profile_aws_auth_is_edited_in_place(
    sandbox, stack, cluster
):
    before = cluster.get("configmap", "aws-auth", "--namespace=kube-system")
    sandbox.add_profile("other")
    mapping = {"arn": CI, "username": "ci", "groups": ["deployers"]}
    stack.configure(config(patched({"access": {"awsAuth": {"roles": [mapping]}}}, FIXED)) | {"aws:profile": "other"})

    result = stack.up(*PARALLEL, env={"KUBECONFIG": None, "ROTATED": "1"})

    assert [(step.op, step.type) for step in result.changes if "kubernetes" in step.type] == [
        ("update", "pulumi:providers:kubernetes"),
        ("update", CONFIG_MAP),
    ]
    after = cluster.get("configmap", "aws-auth", "--namespace=kube-system")
    assert after["metadata"]["uid"] == before["metadata"]["uid"]
    assert CI in [each["rolearn"] for each in yaml.safe_load(after["data"]["mapRoles"])]


def test_5_the_providers_are_the_pinned_versions(stack, cluster):
    pins = dict(re.findall(r"^pulumi-(aws|kubernetes)==(\S+)", (ROOT / "requirements.txt").read_text(), re.MULTILINE))

    # The engine's own provider and its host of dynamic resources come with the engine.
    pinned = re.compile(r"pulumi:providers:(?!pulumi$|pulumi-python$)")
    providers = [each for each in stack.state()["resources"] if pinned.match(each["type"])]

    assert {(each["type"].rpartition(":")[2], each["inputs"]["version"]) for each in providers} == set(pins.items())
