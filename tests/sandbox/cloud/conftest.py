"""Runs each scenario of a patch twice: the sandbox must pass it, and plain moto must still fail it."""

import contextlib
import functools
import uuid

import boto3
import moto
import pytest

from ekspath_sandbox import Sandbox

AL2023 = "/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/image_id"


class Aws:
    """Clients as attributes, and short ways to make what a scenario starts from."""

    def __init__(self, client, image, gap):
        self.client = functools.cache(client)
        self.image = image
        self.gap = gap

    def __getattr__(self, service):
        return self.client(service)

    def name(self):
        return f"test-{uuid.uuid4().hex[:12]}"

    def vpc(self, **options):
        return self.ec2.create_vpc(CidrBlock="10.0.0.0/16", **options)["Vpc"]["VpcId"]

    def subnet(self, vpc=None, zone="a", **options):
        options = {"CidrBlock": f"10.0.{ord(zone)}.0/24", "AvailabilityZone": f"us-east-1{zone}"} | options
        return self.ec2.create_subnet(VpcId=vpc or self.vpc(), **options)["Subnet"]["SubnetId"]

    def security_group(self, vpc):
        return self.ec2.create_security_group(GroupName=self.name(), Description="test", VpcId=vpc)["GroupId"]

    def template(self, **data):
        data = {"ImageId": self.image, "InstanceType": "m7i.large"} | data
        created = self.ec2.create_launch_template(LaunchTemplateName=self.name(), LaunchTemplateData=data)
        return created["LaunchTemplate"]["LaunchTemplateId"]


@contextlib.contextmanager
def still_missing_from_moto():
    try:
        yield
    except (Exception, pytest.fail.Exception):
        return
    pytest.fail("moto now does this by itself. Remove the patch from ekspath_sandbox.cloud.patches.")


@pytest.fixture(scope="session")
def patched():
    with Sandbox() as sandbox:
        sandbox.control.set_quota("vpc", "L-F678F1CE", 1000)
        sandbox.control.set_quota("ec2", "L-0263D0A3", 1000)
        image = sandbox.client("ssm").get_parameter(Name=AL2023)["Parameter"]["Value"]
        yield Aws(lambda service, region=None: sandbox.client(service, region=region), image, contextlib.nullcontext)


@pytest.fixture(scope="session")
def unmended():
    """Its clients are used only while `mock_aws` answers them in this process."""
    session = boto3.Session("testing", "testing", region_name="us-east-1")
    return Aws(lambda service, region=None: session.client(service, region), "ami-1234", still_missing_from_moto)


@pytest.fixture(params=["sandbox", "moto"])
def aws(request, monkeypatch):
    """What a test does inside `with aws.gap():` is what moto gets wrong."""
    if request.param == "sandbox":
        yield request.getfixturevalue("patched")
        return
    monkeypatch.setenv("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")
    with moto.mock_aws(config={"core": {"reset_boto3_session": False}}):
        yield request.getfixturevalue("unmended")
