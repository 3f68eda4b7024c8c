"""Edits to the network and the cluster itself, and its end. A team's program, with its own provider, in order."""

import json
import os
import socket

import pytest

from tests.e2e.day_two import IAM, TWO_ZONES, Deployment, changed, findings, group, step_of
from tests.stacks import ADMIN, patched

DEPLOYER, CALLER = f"{IAM}:role/deployer", f"{IAM}:user/someones-laptop"
ZONES = TWO_ZONES["zones"]
PROGRAM = """
    import json
    from dataclasses import replace

    import pulumi
    import pulumi_aws as aws
    import pulumi_kubernetes as k8s

    from ekspath import EksCluster, NodeRoleSpec, read_stack

    provider = aws.Provider(
        "deployer", region="us-east-1", assume_roles=[{"roleArn": "arn:aws:iam::123456789012:role/deployer"}]
    )
    opts = pulumi.ResourceOptions(provider=provider)
    stack, team = read_stack(), pulumi.Config("team")

    if name := team.get("role"):
        trust = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
        role = aws.iam.Role(name, assume_role_policy=policy, opts=opts)
        attached = [
            aws.iam.RolePolicyAttachment(
                f"{name}-{each}", role=role.name, policy_arn=f"arn:aws:iam::aws:policy/{each}", opts=opts
            )
            for each in ("AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly")
        ]
        arn = pulumi.Output.all(role.arn, *(each.id for each in attached))[0]
        stack = replace(stack, cluster=stack.cluster.model_copy(update={"node_roles": {"team": NodeRoleSpec(arn=arn)}}))

    cluster = EksCluster("eks", stack, opts)
    if team.get("object"):
        k8s.core.v1.ConfigMap("own", opts=pulumi.ResourceOptions(provider=cluster.provider))
    for name, value in cluster.outputs.items():
        pulumi.export(name, value)
"""


@pytest.fixture(scope="module")
def live(sandbox, program):
    sandbox.control.credentials(DEPLOYER)
    project = sandbox.project(program(PROGRAM, name="team"))
    project.env |= sandbox.control.credentials(CALLER).env | {"PULUMI_ERROR_OUTPUT_STRING": "true"}
    spec = {
        "network": TWO_ZONES,
        "access": {"admins": [ADMIN, DEPLOYER]},
        "controlPlane": {"zonalShift": True},
        "addons": {"aws-ebs-csi-driver": True},
        "nodeGroups": {"system": group(size={"min": 1, "max": 4}), "own": group("self-managed")},
    }
    deployment = Deployment(project, patched(spec))
    deployment.up()
    return deployment


def test_an_explicit_provider_that_assumes_a_role_does_everything_as_that_role(live):
    assert {call.caller.split("/")[1] for call in live.changing_calls()} == {"deployer"}
    assert len(live.mapped_roles()) == 2
    state = json.dumps(live.stack.state("--show-secrets"))
    for trace in ("someones-laptop", live.stack.project.env["AWS_ACCESS_KEY_ID"], "k8s-aws-v1."):
        assert trace not in state


def test_a_zone_is_added_once_the_managed_group_is_pinned_as_the_preview_says(live):
    three = {"network": {"zones": ["us-east-1c", *ZONES]}}
    text = findings(live.preview(three))["group-changes", "nodeGroups.system"]
    assert "pin it with `zones: [us-east-1a, us-east-1b]`" in text

    before, control_plane = live.instances(), live.cluster()["resourcesVpcConfig"]
    result = live.up(three | {"nodeGroups": {"system": {"zones": ZONES}}})
    assert {each for each in changed(result) if each[0] != "create"} == {
        ("update", "VpcEndpoint", "eks-s3"),
        ("update", "Group", "eks-own"),
    }
    made = {step.inputs["availabilityZone"] for step in result.changes if step.type == "aws:ec2/subnet:Subnet"}
    assert made == {"us-east-1c"}
    assert (live.instances(), live.cluster()["resourcesVpcConfig"]) == (before, control_plane)


def test_only_a_zone_that_the_control_plane_does_not_use_can_be_removed(live):
    found = live.refused(
        {"network": {"zones": ["us-east-1a", "us-east-1c"]}, "nodeGroups": {"system": {"zones": None}}}
    )
    assert ("control-plane-zones-changed", "network.zones") in found

    before = live.instances()["system"], live.cluster()["resourcesVpcConfig"]
    result = live.up({"network": TWO_ZONES})
    assert {(kind, name) for op, kind, name in changed(result) if op != "delete"} == {
        ("VpcEndpoint", "eks-s3"),
        ("Group", "eks-own"),
    }
    gone = {step.inputs["availabilityZone"] for step in result.changes if step.type == "aws:ec2/subnet:Subnet"}
    assert gone == {"us-east-1c"}
    assert (live.instances()["system"], live.cluster()["resourcesVpcConfig"]) == before


def test_edits_that_would_replace_the_cluster_or_the_vpc_are_refused_by_name(live):
    key = live.sandbox.client("kms").create_key()["KeyMetadata"]["Arn"]
    network = {"cidr": "10.1.0.0/16", "serviceCidr": "192.168.0.0/20", "ipFamily": "ipv6"}
    found = live.refused({"name": "renamed", "network": network, "controlPlane": {"kmsKeyArn": key}})
    live.sandbox.client("kms").schedule_key_deletion(KeyId=key)
    assert {path for code, path in found if code in ("cluster-replaced", "vpc-replaced")} == {
        "name",
        "network.cidr",
        "network.serviceCidr",
        "network.ipFamily",
        "controlPlane.kmsKeyArn",
    }


def test_a_policy_and_an_endpoint_service_that_do_not_exist_are_refused(live):
    policies = ["AmazonS3ReadOnlyAccess", "AmazonS3ReadOnlyAcess"]
    edit = {"nodeRoles": {"managed": {"policies": policies}}, "network": {"endpoints": ["kms", "secretmanager"]}}
    assert {each for each in live.refused(edit) if not each[0].endswith("-newer")} == {
        ("not-found", "nodeRoles.managed.policies.1.arn"),
        ("endpoint-service-unavailable", "network.endpoints.1"),
    }


def test_a_mistyped_or_missing_config_deletes_nothing(live):
    found = live.refused({"nodeGroups": None, "nodeGrups": live.spec["nodeGroups"]})
    assert any("nodeGroups" in text for (_, path), text in found.items() if path == "nodeGrups")
    live.stack.configure({"aws:region": "us-east-1"})
    assert "ekspath:cluster" in live.unchanged_by(live.stack.up).output


def test_a_role_that_is_an_output_is_undecided_in_a_preview_and_then_replaces_its_group(live):
    live.settings = {"team:role": "first"}
    live.up({"nodeRoles": {"team": {}}, "nodeGroups": {"team": group(role="team")}})

    live.settings = {"team:role": "second"}
    assert ("group-undecided", "nodeGroups.team") in findings(live.preview())
    live.scale("team", DesiredCapacity=2)
    result = live.up()
    assert "team will be replaced" in findings(result)["group-changes", "nodeGroups.team"]
    new, old = (step_of(result, op, "NodeGroup", "eks-team") for op in ("create-replacement", "delete-replaced"))
    assert new.finished < old.started
    assert live.ready_nodes()["team"] == 2
    assert live.preview().changes == []


def test_a_renamed_stack_keeps_its_cluster_with_no_further_step(live):
    stack, before = live.stack, live.instances()
    stack.pulumi("stack", "rename", "renamed")
    stack.name, stack.file = "renamed", stack.file.with_name("Pulumi.renamed.yaml")

    # A setting that is turned off goes along, since it has to leave the next preview empty too.
    result = live.up({"controlPlane": None})
    assert {op for op, _, _ in changed(result)} == {"update"}
    assert live.instances() == before
    assert live.preview().changes == []


@pytest.mark.parametrize("flag", ["--skip-preview=false", "--skip-preview"])
def test_a_protected_stack_loses_nothing_to_a_destroy(live, flag):
    assert "protected" in live.unchanged_by(live.stack.destroy, flag).output


def test_without_kubernetes_an_edit_in_aws_is_made_and_one_of_aws_auth_fails(live, tmp_path):
    (tmp_path / "aws").write_text("#!/bin/sh\necho 'The session has expired.' >&2\nexit 1\n")
    (tmp_path / "aws").chmod(0o755)
    expired = {"PATH": f"{tmp_path}{os.pathsep}{live.sandbox.env['PATH']}"}
    edit = {"deletionProtection": False, "endpoint": {"publicCidrs": ["198.51.100.0/24"]}}
    assert changed(live.up(edit, env=expired)) == {("update", "Cluster", "eks"), ("update", "Cleanup", "eks")}
    assert live.cluster()["resourcesVpcConfig"]["publicAccessCidrs"] == ["198.51.100.0/24"]

    mapping = {"arn": f"{IAM}:role/late", "groups": ["readers"]}
    live.keep({"access": {"awsAuth": {"roles": [mapping]}}})
    result = live.stack.up(env=expired, check=False)
    assert result.exit_code
    assert "cluster is unreachable" in result.output
    live.settings |= {"team:object": "yes"}
    assert changed(live.up()) == {("update", "ConfigMap", "eks"), ("create", "ConfigMap", "own")}
    assert mapping["arn"] in live.mapped_roles()


def test_an_unprotected_stack_is_destroyed_in_order_without_its_api_server(live, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        state = live.stack.pulumi("stack", "export").stdout
        file = tmp_path / "state.json"
        file.write_text(state.replace(live.cluster()["endpoint"], f"https://127.0.0.1:{deaf.getsockname()[1]}"))
        live.stack.pulumi("stack", "import", "--file", str(file))

        stuck = live.stack.destroy(check=False)
        assert [step.name for step in stuck.changes if not step.finished and "kubernetes" in step.type] == ["own"]
        assert "PULUMI_K8S_DELETE_UNREACHABLE" in stuck.output
        assert "may be left in AWS" in stuck.output
        result = live.stack.destroy("--parallel=32", env={"PULUMI_K8S_DELETE_UNREACHABLE": "true"})

    assert step_of(result, "delete", "Cluster", "eks").finished < step_of(result, "delete", "Vpc", "eks").started
    assert live.control.join_failures() == []
    assert [line for line in live.control.inventory() if not line.endswith("PendingDeletion")] == []


def test_the_same_stack_can_be_created_again(live):
    live.up()
    assert {name: len(ids) for name, ids in live.instances().items()} == {"system": 1, "own": 1, "team": 1}
