"""Launch templates: their own tags, their later versions, and the limit on user data."""

from base64 import b64decode
from copy import deepcopy

from moto.ec2.utils import parse_user_data

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.cloud.patches.tags import requested_tags, tags_of
from ekspath_sandbox.documents import Json

_USER_DATA_LIMIT = 16384


@handles("ec2", "CreateLaunchTemplate")
def _create(call: Call) -> Json:
    _check_user_data(call)
    # moto would copy the template's own tags into its data, as if they were meant for instances.
    tags = requested_tags(call)
    call.params.pop("TagSpecifications", None)
    template = call.proceed()["LaunchTemplate"]
    call.ec2.create_tags([template["LaunchTemplateId"]], tags)
    return {"LaunchTemplate": template | {"Tags": tags_of(call, template["LaunchTemplateId"])}}


@handles("ec2", "CreateLaunchTemplateVersion")
def _create_version(call: Call) -> Json:
    _check_user_data(call)
    data = call.params.setdefault("LaunchTemplateData", {})
    if "UserData" in data:
        data["UserData"] = parse_user_data(data["UserData"])
    if source := call.params.get("SourceVersion"):
        template_id = call.params.get("LaunchTemplateId")
        template_id = template_id or call.ec2.get_launch_template_by_name(call.params["LaunchTemplateName"]).id
        inherited = call.ec2.get_launch_template(template_id).get_version(source).data
        call.params["LaunchTemplateData"] = deepcopy(inherited) | data
    return call.proceed()


def _check_user_data(call: Call) -> None:
    user_data = parse_user_data(call.params.get("LaunchTemplateData", {}).get("UserData"))
    if user_data and len(b64decode(user_data.as_bytes())) > _USER_DATA_LIMIT:
        raise AwsError("InvalidUserData.Malformed", f"User data is limited to {_USER_DATA_LIMIT} bytes.")


@handles("ec2", "DescribeLaunchTemplates")
def _describe(call: Call) -> Json:
    for template_id in call.params.get("LaunchTemplateIds", []):
        call.ec2.get_launch_template(template_id)
    templates = call.proceed()["LaunchTemplates"]
    return {"LaunchTemplates": [each | {"Tags": tags_of(call, each["LaunchTemplateId"])} for each in templates]}


@handles("ec2", "DescribeLaunchTemplates", "DescribeLaunchTemplateVersions")
def _list_all(call: Call) -> Json:
    # moto stops after fifteen, with no token for the rest.
    call.params["MaxResults"] = 10_000
    return call.proceed()
