"""Instances that are launched by hand, outside any group: what stops their launch, and what ends with them."""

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


@handles("ec2", "RunInstances")
def _end_interfaces_with_the_instance(call: Call) -> Json:
    """An interface that a launch creates is deleted on termination, unless the request says otherwise."""
    given = {each.get("DeviceIndex", 0): each for each in call.params.get("NetworkInterfaces", [])}
    answer = call.proceed()
    for described in answer["Instances"]:
        for index, interface in call.ec2.get_instance(described["InstanceId"]).nics.items():
            wanted = given.get(index, {})
            interface.delete_on_termination = wanted.get("DeleteOnTermination", "NetworkInterfaceId" not in wanted)
    return answer


@handles("ec2", "TerminateInstances")
def _detach_other_interfaces(call: Call) -> Json:
    answer = call.proceed()
    for interface in call.ec2.enis.values():
        if interface.instance and interface.instance.id in call.params["InstanceIds"]:
            interface.instance.detach_eni(interface)
    return answer
