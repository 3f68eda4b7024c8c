"""Settings of the whole account, and the passing of time, that stop a launch which worked before."""

import json
import uuid

import pytest
from botocore.exceptions import ClientError

WINDOWS = "/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.36/image_id"
SCALING_ROLE = "arn:aws:iam::123456789012:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"


def newest_image(sandbox):
    return sandbox.client("ssm").get_parameter(Name=WINDOWS)["Parameter"]["Value"]


class Group:
    """An Auto Scaling group of one instance, in the default VPC."""

    def __init__(self, sandbox, tag="team", **data):
        self.scaling, self.name = sandbox.client("autoscaling"), str(uuid.uuid4())
        data = {"ImageId": newest_image(sandbox), "InstanceType": "m7i.large"} | data
        sandbox.client("ec2").create_launch_template(LaunchTemplateName=self.name, LaunchTemplateData=data)
        self.scaling.create_auto_scaling_group(
            AutoScalingGroupName=self.name,
            LaunchTemplate={"LaunchTemplateName": self.name},
            AvailabilityZones=["us-east-1a"],
            MinSize=1,
            MaxSize=2,
            Tags=[{"Key": tag, "Value": "a", "PropagateAtLaunch": True}],
        )

    def last_launch(self):
        activity = self.scaling.describe_scaling_activities(AutoScalingGroupName=self.name)["Activities"][0]
        return activity.get("StatusMessage", activity["StatusCode"])


@pytest.mark.parametrize("remedy", ["grant", "policy", "reset"])
def test_the_accounts_own_default_key_stops_encrypted_disks_until_auto_scaling_may_use_it(sandbox, remedy):
    ec2, kms = sandbox.client("ec2"), sandbox.client("kms")
    key = kms.create_key()["KeyMetadata"]["Arn"]
    ec2.modify_ebs_default_kms_key_id(KmsKeyId=key)
    assert ec2.get_ebs_default_kms_key_id()["KmsKeyId"] == key
    assert Group(sandbox).last_launch() == "Successful"
    group = Group(sandbox, BlockDeviceMappings=[{"DeviceName": "/dev/sda1", "Ebs": {"Encrypted": True}}])
    assert "InvalidKMSKey" in group.last_launch()

    if remedy == "grant":
        operations = ["CreateGrant", "Decrypt", "GenerateDataKeyWithoutPlaintext"]
        kms.create_grant(KeyId=key, GranteePrincipal=SCALING_ROLE, Operations=operations)
    elif remedy == "policy":
        statement = {"Effect": "Allow", "Principal": {"AWS": SCALING_ROLE}, "Action": "kms:*", "Resource": "*"}
        kms.put_key_policy(KeyId=key, PolicyName="default", Policy=json.dumps({"Statement": [statement]}))
    else:
        ec2.reset_ebs_default_kms_key_id()

    assert group.last_launch() == "Successful"


def test_encryption_by_default_uses_the_default_key_for_every_disk(sandbox):
    ec2 = sandbox.client("ec2")
    ec2.modify_ebs_default_kms_key_id(KmsKeyId=sandbox.client("kms").create_key()["KeyMetadata"]["Arn"])
    ec2.enable_ebs_encryption_by_default()
    group = Group(sandbox)
    assert "InvalidKMSKey" in group.last_launch()
    assert ec2.reset_ebs_default_kms_key_id()["KmsKeyId"] == "alias/aws/ebs"
    assert group.last_launch() == "Successful"


@pytest.mark.parametrize(
    ("account", "template", "tag", "launches"),
    [
        ("no-preference", "enabled", "a/b", False),
        ("no-preference", "enabled", "a:b", True),
        ("enabled", None, "a b", False),
        ("enabled", "disabled", "a/b", True),
        ("no-preference", None, "a/b", True),
    ],
)
def test_tags_in_the_metadata_forbid_slashes_and_spaces_in_keys(sandbox, account, template, tag, launches):
    ec2 = sandbox.client("ec2")
    ec2.modify_instance_metadata_defaults(InstanceMetadataTags=account)
    group = Group(sandbox, tag, MetadataOptions={"InstanceMetadataTags": template} if template else {})
    assert ("Successful" if launches else f"'{tag}' is not a valid tag key") in group.last_launch()
    if not launches:
        tags = [{"ResourceType": "instance", "Tags": [{"Key": tag, "Value": "a"}]}]
        with pytest.raises(ClientError, match="not a valid tag key"):
            ec2.run_instances(
                LaunchTemplate={"LaunchTemplateName": group.name}, MinCount=1, MaxCount=1, TagSpecifications=tags
            )


def test_a_retired_windows_image_is_neither_described_nor_launched(sandbox):
    ec2, old, group = sandbox.client("ec2"), newest_image(sandbox), Group(sandbox)
    sandbox.control.publish()
    assert len(ec2.describe_images(ImageIds=[old])["Images"]) == 1

    sandbox.control.retire_images()

    assert ec2.describe_images(ImageIds=[old])["Images"] == []
    group.scaling.set_desired_capacity(AutoScalingGroupName=group.name, DesiredCapacity=2)
    assert f"Not authorized for images: [{old}]" in group.last_launch()
    with pytest.raises(ClientError, match="Not authorized for images"):
        ec2.run_instances(ImageId=old, MinCount=1, MaxCount=1)
    assert Group(sandbox).last_launch() == "Successful"
