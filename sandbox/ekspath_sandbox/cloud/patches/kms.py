"""KMS keys: their rotation period, default usage, manager and grants."""

from typing import Any

from moto.kms.models import kms_backends

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.documents import Json


@handles("kms", "CreateKey")
def _default_usage(call: Call) -> Json:
    call.params.setdefault("KeyUsage", "ENCRYPT_DECRYPT")
    return call.proceed()


@handles("kms", "DescribeKey")
def _name_manager(call: Call) -> Json:
    key = call.proceed()["KeyMetadata"]
    is_aws_managed = any(name.startswith("alias/aws/") for name in _key(call).aliases)
    return {"KeyMetadata": key | {"KeyManager": "AWS" if is_aws_managed else "CUSTOMER"}}


@handles("kms", "EnableKeyRotation")
def _keep_period(call: Call) -> Json:
    answer = call.proceed()
    _key(call).rotation_period = call.params.get("RotationPeriodInDays", 365)
    return answer


@handles("kms", "GetKeyRotationStatus")
def _report_period(call: Call) -> Json:
    answer = call.proceed()
    return answer | {"RotationPeriodInDays": _key(call).rotation_period} if answer["KeyRotationEnabled"] else answer


@handles("kms", "CreateGrant")
def _check_grant(call: Call) -> Json:
    grantee, name = call.params["GranteePrincipal"], call.params.get("Name")
    if f":iam::{ACCOUNT}:role/" in grantee and all(role.arn != grantee for role in call.iam.roles.values()):
        raise AwsError("InvalidArnException", f"ARN does not refer to a valid principal: {grantee}")
    # A name makes the call safe to retry.
    for grant in _key(call).grants.values() if name else ():
        if (grant.name, grant.grantee_principal, grant.operations) == (name, grantee, call.params["Operations"]):
            return {"GrantId": grant.id, "GrantToken": grant.token}
    return call.proceed()


def _key(call: Call) -> Any:
    return kms_backends[ACCOUNT][call.region].describe_key(call.params["KeyId"])
