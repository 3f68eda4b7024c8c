"""Shows the EKS images through SSM and EC2, where moto has none."""

from datetime import UTC, datetime, time
from typing import Any

from moto.ec2.models.amis import Ami, AmiBackend

from ekspath_sandbox.cloud import images
from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.documents import Json

_OWNERS = {"bottlerocket": "092701018921", "windows": "801119661308"}
_EKS_OWNER = "602401143452"


class _PublicImage(Ami):
    """Unlike moto's own images, it puts no volume or snapshot into the account."""

    def __init__(self, ec2: Any, release: images.Release) -> None:
        self._disks = release.disks
        vars(self).update(
            ec2_backend=ec2,
            id=release.image_id,
            name=release.name,
            state="available",
            image_type="machine",
            image_location=f"amazon/{release.name}",
            owner_id=_OWNERS.get(release.os, _EKS_OWNER),
            owner_alias="amazon",
            architecture=release.architecture,
            platform="windows" if release.os == "windows" else None,
            platform_details="Windows" if release.os == "windows" else "Linux/UNIX",
            virtualization_type="hvm",
            hypervisor="xen",
            ena_support=True,
            root_device_type="ebs",
            root_device_name=next(iter(release.disks)),
            creation_date=datetime.combine(release.day, time()),
            launch_permissions=[{"Group": "all"}],
            public=True,
            product_codes=set(),
            description=None,
            kernel_id=None,
            instance_id=None,
        )

    @property
    def block_device_mappings(self) -> list[Json]:
        return [
            {"DeviceName": device, "Ebs": {"VolumeSize": size, "VolumeType": "gp3", "DeleteOnTermination": True}}
            for device, size in self._disks.items()
        ]


def _images_of(ec2: Any) -> dict[str, Ami]:
    """Stands in for the attribute `amis`, so that moto's own look-ups see each image as soon as it is published."""
    known: dict[str, Ami] = vars(ec2).setdefault("_images", {})
    published = vars(ec2).get("_published", 0)
    known.update({each.image_id: _PublicImage(ec2, each) for each in images.releases()[published:]})
    ec2._published = len(images.releases())
    return known


setattr(AmiBackend, "amis", property(_images_of, lambda *_: None))  # noqa: B010


def check_public(image_id: str) -> None:
    if images.is_private(image_id):
        raise AwsError("AuthFailure", f"Not authorized for images: [{image_id}].")


@handles("ec2", "DescribeImages")
def _hide_private_images(call: Call) -> Json:
    return {"Images": [each for each in call.proceed()["Images"] if not images.is_private(each["ImageId"])]}


@handles("ec2", "RegisterImage")
def _keep_what_was_registered(call: Call) -> Json:
    answer = call.proceed()
    image = call.ec2.amis[answer["ImageId"]]
    image.architecture = call.params.get("Architecture", "i386")
    image.root_device_name = call.params.get("RootDeviceName", image.root_device_name)
    return answer


@handles("ssm", "GetParameter")
def _get_parameter(call: Call) -> Json:
    name = call.params["Name"]
    return {"Parameter": _parameter(call, name)} if name in images.parameters() else call.proceed()


@handles("ssm", "GetParameters")
def _get_parameters(call: Call) -> Json:
    answer = call.proceed()
    missing = answer["InvalidParameters"]
    return {
        "Parameters": answer["Parameters"]
        + [_parameter(call, name) for name in missing if name in images.parameters()],
        "InvalidParameters": [name for name in missing if name not in images.parameters()],
    }


@handles("ssm", "GetParametersByPath")
def _get_parameters_by_path(call: Call) -> Json:
    path = call.params["Path"].rstrip("/") + "/"
    below = [name for name in images.parameters() if name.startswith(path)]
    if not below:
        return call.proceed()
    wanted = [name for name in below if call.params.get("Recursive") or "/" not in name.removeprefix(path)]
    return {"Parameters": [_parameter(call, name) for name in wanted]}


def _parameter(call: Call, name: str) -> Json:
    return {
        "Name": name,
        "ARN": f"arn:{call.partition}:ssm:{call.region}::parameter{name}",
        "Type": "String",
        "DataType": "text",
        "Value": images.parameters()[name],
        "Version": images.generation() + 1,
        "LastModifiedDate": datetime.combine(images.releases()[-1].day, time(), UTC),
    }
