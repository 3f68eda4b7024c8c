"""The length and alphabet of names, which neither the SDKs nor moto enforce."""

import re

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.documents import Json

_IAM = r"[\w+=,.@-]"
_NAMES = {
    ("ec2", "CreateLaunchTemplate"): ("LaunchTemplateName", r"[\w()./-]{3,128}"),
    ("events", "PutRule"): ("Name", r"[\w.-]{1,64}"),
    ("iam", "CreateInstanceProfile"): ("InstanceProfileName", _IAM + "{1,128}"),
    ("iam", "CreatePolicy"): ("PolicyName", _IAM + "{1,128}"),
    ("iam", "CreateRole"): ("RoleName", _IAM + "{1,64}"),
    ("iam", "PutRolePolicy"): ("PolicyName", _IAM + "{1,128}"),
    ("sts", "AssumeRole"): ("RoleSessionName", _IAM + "{2,64}"),
}
_CODES = {"ec2": "InvalidLaunchTemplateName.MalformedException", "events": "ValidationException"}


def _check_name(call: Call) -> Json:
    key, pattern = _NAMES[call.service, call.operation]
    if not re.fullmatch(pattern, call.params[key], re.ASCII):
        raise AwsError(
            _CODES.get(call.service, "ValidationError"),
            f"Value '{call.params[key]}' at '{key}' failed to satisfy constraint: Member must match {pattern}",
        )
    return call.proceed()


for _service, _operation in _NAMES:
    handles(_service, _operation)(_check_name)
