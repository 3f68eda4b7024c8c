"""Instances that are launched by hand, outside any group."""

from moto.ec2.utils import convert_tag_spec

from ekspath_sandbox.cloud.calls import Call, handles
from ekspath_sandbox.cloud.patches import amis, metadata
from ekspath_sandbox.documents import Json


@handles("ec2", "RunInstances")
def _check_launch(call: Call) -> Json:
    params = call.params
    template = call.ec2._get_template_from_args(params["LaunchTemplate"]).data if "LaunchTemplate" in params else {}
    amis.check_public(params.get("ImageId") or template.get("ImageId", ""))
    keys = [
        key
        for each in (template, params)
        for key in convert_tag_spec(each.get("TagSpecifications", [])).get("instance", {})
    ]
    given = template.get("MetadataOptions", {}) | params.get("MetadataOptions", {})
    params["MetadataOptions"] = metadata.options(call.region, given, keys)
    return call.proceed()
