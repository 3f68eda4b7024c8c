"""The `aws` adapter under the real engine, with raw Pulumi programs."""

import json
import re
import signal
import time

import psutil
import pytest

NETWORK = """
    import pulumi, pulumi_aws as aws

    config = pulumi.Config()
    vpc = aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16", tags={"example.com/team": config.get("team", "a")})
    subnet = aws.ec2.Subnet("subnet", vpc_id=vpc.id, cidr_block="10.0.1.0/24")
    rules = [
        {"protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": [vpc.cidr_block]}
        for port in config.get_object("ports", [80, 443])
    ]
    aws.ec2.SecurityGroup("web", vpc_id=vpc.id, ingress=rules)
    aws.vpc.SecurityGroupEgressRule(
        "out", security_group_id=vpc.default_security_group_id, ip_protocol="-1", cidr_ipv4="10.1.0.0/16"
    )
    parameter = aws.ssm.Parameter("parameter", type="String", value="v", description=pulumi.Output.secret("hunter2"))
    pulumi.export("vpc", vpc.id)
    pulumi.export("description", parameter.description)
"""

ROLES = """
    import pulumi, pulumi_aws as aws

    config = pulumi.Config()
    trust = {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}],
    }
    aws.iam.Role("free", assume_role_policy=trust, path=config.require("path"))
    aws.iam.Role("fixed", name="fixed", assume_role_policy=trust, path=config.require("path"))
"""


def operations(result, name):
    return [step.op for step in result.changes if step.name == name]


@pytest.fixture(scope="module")
def network(sandbox, program):
    stack = sandbox.project(program(NETWORK)).stack("dev", {"aws:defaultTags": {"tags": {"owner": "platform"}}})
    assert len(stack.preview().changes) == 6, "a first preview plans everything, although no ID is known"
    stack.up()
    return stack


def test_a_deployed_stack_has_nothing_to_do_even_after_a_refresh_or_with_a_set_reordered(network):
    network.configure({"aws:defaultTags": {"tags": {"owner": "platform"}}, "raw:ports": [443, 80]})

    assert network.preview().changes == []
    assert network.preview("--refresh").changes == []


def test_a_secret_input_stays_secret_in_the_state(network):
    assert "hunter2" not in json.dumps(network.state())
    assert network.outputs()["description"] == "hunter2"


def test_an_edit_is_shown_by_its_path_and_the_last_default_tag_can_go(network, sandbox):
    network.configure({"raw:team": "b", "raw:ports": [443]})

    steps = {step.name: step for step in network.up().changes}

    assert {step.op for step in steps.values()} == {"update"}
    assert 'tags["example.com/team"]' in steps["vpc"].paths
    assert steps["subnet"].paths == ("tagsAll.owner",)
    assert "ingress" in steps["web"].keys
    [vpc] = sandbox.client("ec2").describe_vpcs(VpcIds=[network.outputs()["vpc"]])["Vpcs"]
    assert vpc["Tags"] == [{"Key": "example.com/team", "Value": "b"}]


def test_a_replacement_comes_first_unless_the_program_fixed_the_name(sandbox, program):
    stack = sandbox.project(program(ROLES)).stack("dev", {"raw:path": "/a/"})
    [before] = [step.inputs["name"] for step in stack.up().changes if step.name == "free"]

    stack.configure({"raw:path": "/b/"})
    result = stack.up()

    assert operations(result, "free") == ["create-replacement", "replace", "delete-replaced"]
    assert operations(result, "fixed") == ["delete-replaced", "replace", "create-replacement"]
    after, fixed = sorted(role["RoleName"] for role in sandbox.client("iam").list_roles(PathPrefix="/b/")["Roles"])[
        ::-1
    ]
    assert fixed == "fixed"
    assert re.fullmatch("free-[0-9a-f]{7}", after)
    assert after != before


def test_a_refresh_finds_drift_and_deletions_but_leaves_an_ignored_path_alone(sandbox, program):
    source = """
        import pulumi, pulumi_aws as aws

        options = pulumi.ResourceOptions(ignore_changes=["tags.size"])
        aws.cloudwatch.LogGroup("kept", name="kept", retention_in_days=7, tags={"size": "2"}, opts=options)
        aws.cloudwatch.LogGroup("lost", name="lost")
    """
    stack, logs = sandbox.project(program(source)).stack("dev"), sandbox.client("logs")
    stack.up()
    logs.delete_log_group(logGroupName="lost")
    logs.put_retention_policy(logGroupName="kept", retentionInDays=1)
    logs.tag_log_group(logGroupName="kept", tags={"size": "9"})

    result = stack.up("--refresh")

    assert {(step.name, step.op) for step in result.changes} == {("kept", "update"), ("lost", "create")}
    assert logs.describe_log_groups(logGroupNamePrefix="kept")["logGroups"][0]["retentionInDays"] == 7
    assert logs.list_tags_log_group(logGroupName="kept")["tags"] == {"size": "9"}


def test_a_create_that_fails_halfway_is_finished_and_not_repeated(sandbox, program):
    source = """
        import pulumi_aws as aws

        aws.cloudwatch.LogGroup("half", retention_in_days=7)
    """
    stack, logs = sandbox.project(program(source)).stack("dev"), sandbox.client("logs")
    sandbox.control.fail("logs", "PutRetentionPolicy")

    assert any("InjectedFailure" in message for message in stack.up(check=False).messages("error"))
    assert operations(stack.up("--refresh"), "half") == ["update"]
    assert [group["retentionInDays"] for group in logs.describe_log_groups(logGroupNamePrefix="half")["logGroups"]] == [
        7
    ]

    stack.destroy()
    assert logs.describe_log_groups(logGroupNamePrefix="half")["logGroups"] == []


def test_explicit_providers_read_as_their_own_identity_and_import_what_exists(sandbox, program):
    source = """
        import pulumi, pulumi_aws as aws

        roles = [
            aws.ProviderAssumeRoleArgs(role_arn="arn:aws:iam::123456789012:role/hub"),
            {"roleArn": "arn:aws:iam::123456789012:role/deployer", "sessionName": "ci"},
        ]
        provider = aws.Provider("deployer", region="eu-west-1", profile="work", assume_roles=roles)
        through = pulumi.InvokeOptions(provider=provider)
        pulumi.export("caller", aws.get_caller_identity(opts=through).arn)
        pulumi.export("zone", aws.get_availability_zones(opts=through).names[0])
        pulumi.export("clock", aws.ec2.get_instance_type("g5.xlarge", opts=through).sustained_clock_speed)
        try:
            aws.iam.get_role("absent", opts=through)
        except Exception as error:
            pulumi.export("error", str(error))
        options = pulumi.ResourceOptions(provider=provider, import_="old")
        pulumi.export("arn", aws.cloudwatch.LogGroup("old", name="old", opts=options).arn)
    """
    keys = sandbox.control.credentials("arn:aws:iam::123456789012:user/ana")
    sandbox.add_profile("work", keys.access_key_id, keys.secret_access_key)
    for role in ("hub", "deployer"):
        sandbox.control.credentials(f"arn:aws:iam::123456789012:role/{role}")
    sandbox.client("logs", region="eu-west-1").create_log_group(logGroupName="old")
    stack = sandbox.project(program(source)).stack("dev")

    assert operations(stack.up(), "old") == ["import"]

    outputs = stack.outputs()
    assert outputs["caller"] == "arn:aws:sts::123456789012:assumed-role/deployer/ci"
    assert outputs["clock"] == 3.3
    assert outputs["zone"] == "eu-west-1a"
    assert outputs["arn"] == "arn:aws:logs:eu-west-1:123456789012:log-group:old"
    assert "reading IAM Role (absent)" in outputs["error"]


@pytest.mark.parametrize(
    ("declaration", "complaint"),
    [
        ('pulumi.CustomResource("aws:ec2/vpc:Vpc", "v", {"cidrBlok": "10.0.0.0/16"})', "cidrBlok: .* no such input"),
        ('aws.ec2.Vpc("v", cidr_block="10.0.0.0/8")', "cidr_block"),
        ('aws.Provider("p", endpoints=[{"sts": os.environ["AWS_ENDPOINT_URL"]}])', "endpoints: the sandbox"),
        (
            'aws.Provider("p", assume_roles=[{"role_arn": "arn:aws:iam::123456789012:role/platform-admin"}])',
            "ARN not set",
        ),
    ],
)
def test_a_bad_input_is_refused_at_preview(sandbox, program, declaration, complaint):
    stack = sandbox.project(program(f"import os, pulumi, pulumi_aws as aws\n{declaration}")).stack("dev")

    result = stack.preview(check=False)

    assert result.exit_code
    assert re.search(complaint, result.output)


def test_a_killed_engine_takes_its_plugin_along_and_leaves_its_step_pending(sandbox, program):
    source = """
        import pulumi_aws as aws

        aws.sqs.Queue("slow")  # The provider waits 25 seconds for a queue.
    """
    stack, queues = sandbox.project(program(source)).stack("dev"), sandbox.client("sqs")
    operation = stack.start("up")
    while operation.process.poll() is None and not queues.list_queues().get("QueueUrls"):
        time.sleep(0.2)
    children = psutil.Process(operation.process.pid).children(recursive=True)
    [provider] = [child for child in children if child.name().startswith("terraform")]

    operation.process.kill()

    assert operation.wait(check=False).exit_code == -signal.SIGKILL
    provider.wait(timeout=60)
    assert [pending["type"] for pending in stack.state()["pending_operations"]] == ["creating"]
