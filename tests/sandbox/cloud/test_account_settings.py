"""Look-ups and account-wide settings, through the real AWS provider."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ekspath_sandbox import Sandbox

LOOKUPS = """
    import pulumi, pulumi_aws as aws

    def filters(wanted):
        return [{"name": name, "values": [value]} for name, value in wanted.items()]

    size = {"vcpu-info.default-vcpus": "2", "memory-info.size-in-mib": "8192"}
    wanted = filters(size | {"processor-info.supported-architecture": "arm64"})
    pulumi.export("types", aws.ec2.get_instance_types(filters=wanted).instance_types)
    pulumi.export("key", aws.ebs.get_default_kms_key().key_arn)
    pulumi.export("by-service", aws.ec2.get_vpc_endpoint_service(service="ecr.api").service_name)
    wanted = filters({"service-name": "*.cn-north-1.ecr.api"})
    china = pulumi.InvokeOptions(provider=aws.Provider("china", region="cn-north-1"))
    pulumi.export("by-filter", aws.ec2.get_vpc_endpoint_service(filters=wanted, opts=china).service_name)

    aws.ec2.KeyPair("ssh", public_key=pulumi.Config().require("publicKey"), tags={"team": "a"})
    aws.ec2.InstanceMetadataDefaults("metadata", instance_metadata_tags="enabled")
    aws.ebs.DefaultKmsKey("disks", key_arn=pulumi.Config().require("key"))
"""


def test_look_ups_answer_in_a_fresh_account_and_settings_read_back_unchanged(sandbox, program):
    public_key = Ed25519PrivateKey.generate().public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    key = sandbox.client("kms").create_key()["KeyMetadata"]["Arn"]
    stack = sandbox.project(program(LOOKUPS)).stack(
        "dev", {"raw:publicKey": f"{public_key.decode()} ada", "raw:key": key}
    )

    stack.up()

    outputs = stack.outputs()
    assert {"m7g.large", "m7g.xlarge", "c7g.large", "m7i.large"}.intersection(outputs.pop("types")) == {"m7g.large"}
    assert outputs == {
        "key": "alias/aws/ebs",
        "by-service": "com.amazonaws.us-east-1.ecr.api",
        "by-filter": "cn.com.amazonaws.cn-north-1.ecr.api",
    }
    assert stack.preview("--refresh").changes == []
    stack.destroy()
    assert [line.split()[0] for line in sandbox.control.inventory()] == ["kms"]


def test_a_sandbox_starts_in_an_isolated_partition():
    with Sandbox(region="us-isof-south-1") as isolated:
        assert isolated.client("sts").get_caller_identity()["Arn"].startswith("arn:aws-iso-f:sts::")
