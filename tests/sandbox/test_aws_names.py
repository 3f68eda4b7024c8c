"""The adapter names fields by rule. The SDK, which is generated from the official plugin, says whether it is right."""

import collections.abc
import functools
import os
import subprocess
import typing

import pulumi
import pulumi_aws
import pytest

from ekspath_sandbox import toolchain
from ekspath_sandbox.plugins.aws import names, shapes
from ekspath_sandbox.plugins.aws.__main__ import PROVIDER_SETTINGS
from ekspath_sandbox.plugins.aws.terraform import Terraform

USED = {
    "": "getAvailabilityZones getCallerIdentity getRegion",
    "autoscaling": "Group Tag getAmiIds getGroup",
    "cloudwatch": "EventRule EventTarget LogGroup getLogGroup getLogGroups",
    "ebs": "DefaultKmsKey getDefaultKmsKey getEncryptionByDefault",
    "ec2": """DefaultSecurityGroup EgressOnlyInternetGateway Eip FlowLog InternetGateway LaunchTemplate NatGateway
        PlacementGroup Route RouteTable RouteTableAssociation SecurityGroup Subnet Tag Vpc VpcEndpoint
        VpcEndpointRouteTableAssociation VpcIpv4CidrBlockAssociation getAmi getEips getInstanceType
        getInstanceTypeOfferings getKeyPair getLaunchTemplate getRouteTable getRouteTables getSecurityGroup getSubnet
        getSubnets getVpc getVpcs InstanceMetadataDefaults KeyPair getInstanceTypes getVpcEndpointService""",
    "eks": """AccessEntry AccessPolicyAssociation Addon Cluster FargateProfile IdentityProviderConfig NodeGroup
        PodIdentityAssociation getAccessEntry getAddon getAddonVersion getCluster getClusterVersions getClusters
        getNodeGroup getNodeGroups Capability""",
    "iam": """InstanceProfile OpenIdConnectProvider Policy Role RolePolicy RolePolicyAttachment getInstanceProfile
        getRole getRoles getSessionContext""",
    "kms": "Key getKey",
    "servicequotas": "getServiceQuota",
    "sqs": "Queue QueuePolicy",
    "ssm": "getParameter",
    "vpc": "SecurityGroupEgressRule SecurityGroupIngressRule",
}


@pytest.fixture(scope="module")
def terraform(tmp_path_factory):
    """A provider that is never configured, so calls nothing, and a schema cache that starts empty."""
    command = toolchain.ensure() / "bin/terraform-provider-aws"
    settings = PROVIDER_SETTINGS | {"PLUGIN_UNIX_SOCKET_DIR": os.fspath(tmp_path_factory.mktemp("tf"))}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Terraform(process.stdout.readline(), tmp_path_factory.mktemp("cache") / "schemas")
        finally:
            process.kill()


@functools.cache
def sdk_fields(cls):
    """The type of each field of an SDK class, by its name on the wire."""
    if issubclass(cls, pulumi.Resource):
        return pulumi._types.resource_types(cls)
    return pulumi._types.output_type_types(cls)


def mismatches(shape, annotation, path):
    annotation = pulumi._types.unwrap_type(annotation)
    is_list = typing.get_origin(annotation) in (list, collections.abc.Sequence)
    if is_list != (shape.is_sequence and not shape.single):
        yield f"{path} is {annotation} in the SDK"
    elif shape.is_sequence:
        yield from mismatches(shape.item, typing.get_args(annotation)[0] if is_list else annotation, path)
    elif shape.kind == "object":
        fields = sdk_fields(annotation)
        for name, key in shape.pulumi_names.items():
            if key in fields:
                yield from mismatches(shape.fields[name], fields[key], f"{path}.{key}")
            elif key not in ("id", "timeouts"):
                yield f"{path}.{key} is not in the SDK"


@pytest.mark.parametrize("module", USED)
def test_every_field_has_the_name_and_shape_that_the_sdk_expects(terraform, module):
    found = []
    for member in USED[module].split():
        token = f"aws:{module or 'index'}/{member[0].lower()}{member[1:]}:{member}"
        kind, cls = ("data", f"G{member[1:]}Result") if member.startswith("get") else ("resource", member)
        name = next(name for name in names.terraform_types(token) if terraform.schema(kind, name))
        shape = shapes.of_block(terraform.schema(kind, name), f"{kind}.{name}")
        found += mismatches(shape, getattr(getattr(pulumi_aws, module) if module else pulumi_aws, cls), member)
    assert found == []
