"""EBS encryption: the account's default key, and whether Auto Scaling may use a key."""

from typing import Any

from moto.kms.models import kms_backends

from ekspath_sandbox.cloud import policies
from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.documents import Json

_AWS_MANAGED = "alias/aws/ebs"


def find_key(region: str, name: str) -> Any:
    """The KMS key with this ID, ARN or alias."""
    name = name.rpartition(":")[2]
    keys = kms_backends[ACCOUNT][region].keys.values()
    return next((key for key in keys if name.removeprefix("key/") == key.id or name in key.aliases), None)


def check_key(ec2: Any, ebs: Json) -> None:
    """Refuse a volume whose key, named or the default, Auto Scaling's service-linked role cannot use."""
    if not ebs.get("Encrypted") or (name := ebs.get("KmsKeyId") or _default_key(ec2)).endswith(_AWS_MANAGED):
        return
    key = find_key(ec2.region_name, name)
    if key and _AWS_MANAGED in key.aliases:
        return
    if not (key and key.enabled and policies.key_admits(key, "AWSServiceRoleForAutoScaling", "kms:CreateGrant")):
        raise AwsError(
            "InvalidKMSKey.InvalidState",
            f"Client.InvalidKMSKey.InvalidState: Auto Scaling cannot use the KMS key {name}.",
        )


def _default_key(ec2: Any) -> str:
    key = ec2.default_kms_key_id and find_key(ec2.region_name, ec2.default_kms_key_id)
    return str(key.arn) if key and _AWS_MANAGED not in key.aliases else _AWS_MANAGED


@handles("ec2", "GetEbsDefaultKmsKeyId")
def _get_default_key(call: Call) -> Json:
    return {"KmsKeyId": _default_key(call.ec2)}


@handles("ec2", "ResetEbsDefaultKmsKeyId")
def _reset_default_key(call: Call) -> Json:
    call.ec2.default_kms_key_id = None
    return _get_default_key(call)
