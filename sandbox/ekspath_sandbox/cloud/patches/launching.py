"""An Auto Scaling group that launches what its template says, where moto's keeps only the image and the type."""

import math
import uuid
from collections import Counter
from datetime import UTC, datetime
from typing import Any

from botocore import xform_name
from moto.autoscaling import models
from moto.core.exceptions import ServiceException
from moto.ec2.utils import convert_tag_spec

from ekspath_sandbox.cloud.calls import AwsError, invoke
from ekspath_sandbox.cloud.patches import amis, encryption, metadata
from ekspath_sandbox.cloud.patches.zones import offerings
from ekspath_sandbox.documents import Json

_VOLUME_SETTINGS = ("Encrypted", "Iops", "KmsKeyId", "SnapshotId", "Throughput", "VolumeType")


class _Member(models.InstanceState):
    """Remembers the template version that it was launched from."""

    launched_from: Json

    @property
    def launch_template(self) -> Json:
        return self.launched_from


class Group(models.FakeAutoScalingGroup):
    """Launches and terminates at once, spreading its instances over its zones."""

    def __init__(self, **settings: Any) -> None:
        self.activities: list[Json] = []
        self.refreshes: list[Json] = []
        super().__init__(**settings)

    @property
    def launch_template(self) -> Json | None:
        return None if self.mixed_instances_policy else super().launch_template

    @property
    def version(self) -> Any:
        """The template version that the next instance is launched from."""
        assert self.ec2_launch_template
        return self.ec2_launch_template.get_version(self.launch_template_version)

    def set_desired_capacity(self, new_capacity: int | None) -> None:
        if self.ec2_launch_template is None:
            return super().set_desired_capacity(new_capacity)
        self.desired_capacity = (self.min_size or 0) if new_capacity is None else new_capacity
        weight = int(self._overrides()[0].get("WeightedCapacity", 1))
        missing = math.ceil(self.desired_capacity / weight) - len(self.active_instances())
        if missing > 0 and "Launch" not in self._suspended_processes:
            self.replace_autoscaling_group_instances(missing, self.get_propagated_tags())
        if missing < 0 and "Terminate" not in self._suspended_processes:
            self._scale_in(-missing)
        return None

    def replace_autoscaling_group_instances(self, count_needed: int, propagated_tags: dict[str, str]) -> None:
        if self.ec2_launch_template is None:
            return super().replace_autoscaling_group_instances(count_needed, propagated_tags)
        try:
            for _ in range(count_needed):
                self._note(f"Launching a new EC2 instance: {self._launch(propagated_tags)}")
        except ServiceException as error:
            self._note("Launching a new EC2 instance.", failure=f"{error.message} Launching EC2 instance failed.")
        return None

    def terminate(self, member: Any) -> None:
        self.instance_states.remove(member)
        self.ec2_backend.terminate_instances([member.instance_id])
        self._note(f"Terminating EC2 instance: {member.instance_id}")

    def is_current(self, member: Any) -> bool:
        """Whether the instance is what the group would launch now."""
        version = self.version
        return (member.launch_template["LaunchTemplateId"], member.launch_template["Version"]) == (
            version.template.id,
            str(version.number),
        ) and member.instance_type in self._instance_types()

    def _scale_in(self, count: int) -> None:
        """AWS's default policy: from the fullest zone, an outdated instance first, and else the oldest."""
        for _ in range(count):
            crowding = Counter(each.availability_zone for each in self.instance_states)
            if candidates := [each for each in self.active_instances() if not each.protected_from_scale_in]:
                self.terminate(min(candidates, key=lambda it: (-crowding[it.availability_zone], self.is_current(it))))

    def _launch(self, propagated_tags: dict[str, str]) -> str:
        version = self.version
        data = version.data
        subnet, instance_type = self._place()
        interface: Json = next((each for each in data.get("NetworkInterfaces", []) if not each.get("DeviceIndex")), {})
        tags = convert_tag_spec(data.get("TagSpecifications", []))
        tags["instance"] = {
            **tags.get("instance", {}),
            **propagated_tags,
            "aws:autoscaling:groupName": self.name,
            "aws:ec2launchtemplate:id": version.template.id,
            "aws:ec2launchtemplate:version": str(version.number),
        }
        amis.check_public(version.image_id)
        metadata_options = metadata.options(self.region, data.get("MetadataOptions", {}), tags["instance"])
        disks = self._volumes(subnet.availability_zone)
        (instance,) = self.ec2_backend.run_instances(
            version.image_id,
            1,
            version.user_data,
            [],
            instance_type=instance_type,
            # Spares a scan of every offering, which `_place` has already consulted.
            is_instance_type_default=True,
            region_name=self.region,
            subnet_id=subnet.id,
            nics=[{"DeviceIndex": 0, "DeleteOnTermination": True}],
            security_group_ids=data.get("SecurityGroupIds") or interface.get("Groups", []),
            associate_public_ip=interface.get("AssociatePublicIpAddress"),
            ipv6_address_count=interface.get("Ipv6AddressCount", int(subnet.assign_ipv6_address_on_creation)),
            block_device_mappings=[],
            metadata_options=metadata_options,
            key_name=data.get("KeyName"),
            lifecycle="spot" if self._next_is_spot() else None,
            tags=tags,
        ).instances
        for device, (volume, temporary) in disks.items():
            volume.add_tags(tags.get("volume", {}))
            self.ec2_backend.attach_volume(volume.id, instance.id, device, temporary)
        if profile := data.get("IamInstanceProfile"):
            invoke(
                "ec2", "AssociateIamInstanceProfile", self.region, InstanceId=instance.id, IamInstanceProfile=profile
            )
        member = _Member(instance, "InService", "Healthy", self.new_instances_protected_from_scale_in, self)
        member.launched_from = {
            "LaunchTemplateId": version.template.id,
            "LaunchTemplateName": version.template.name,
            "Version": str(version.number),
        }
        self.instance_states.append(member)
        return instance.id

    def _place(self) -> tuple[Any, str]:
        """A subnet in the emptiest zone that offers one of the group's types, and the first such type."""
        if self.vpc_zone_identifier:
            subnets = [self.ec2_backend.get_subnet(each) for each in self.vpc_zone_identifier.split(",")]
        else:
            subnets = [self.ec2_backend.get_default_subnets()[zone] for zone in self.availability_zones]
        crowding = Counter(each.availability_zone for each in self.instance_states)
        offered = offerings(self.region)
        choices = [
            (subnet, instance_type)
            for subnet in sorted(subnets, key=lambda each: crowding[each.availability_zone])
            for instance_type in self._instance_types()
            if instance_type in offered[subnet.availability_zone]
        ]
        if not choices:
            raise AwsError(
                "Unsupported",
                f"Your requested instance type ({self._instance_types()[0]}) is not supported in your requested "
                f"Availability Zone ({subnets[0].availability_zone}).",
            )
        for subnet, instance_type in choices:
            if subnet.available_ip_address_count > 0:
                return subnet, instance_type
        raise AwsError(
            "InsufficientFreeAddressesInSubnet",
            f"There are not enough free addresses in subnet '{choices[0][0].id}' to satisfy the request.",
        )

    def _overrides(self) -> list[Json]:
        return (self.mixed_instances_policy or {}).get("LaunchTemplate", {}).get("Overrides") or [{}]

    def _instance_types(self) -> list[str]:
        return [each.get("InstanceType") or self.version.instance_type or "m1.small" for each in self._overrides()]

    def _next_is_spot(self) -> bool:
        if not self.mixed_instances_policy:
            return bool(self.version.data.get("InstanceMarketOptions", {}).get("MarketType") == "spot")
        distribution = self.mixed_instances_policy["InstancesDistribution"]
        base, percentage = distribution["OnDemandBaseCapacity"], distribution["OnDemandPercentageAboveBaseCapacity"]
        # AWS rounds in favour of On-Demand.
        wanted = base + math.ceil(max(0, len(self.instance_states) + 1 - base) * percentage / 100)
        return bool(sum(each.instance.lifecycle != "spot" for each in self.instance_states) >= wanted)

    def _volumes(self, zone: str) -> dict[str, tuple[Any, bool]]:
        """By device: a new volume, and whether it ends with the instance. moto's own launch forgets the IOPS."""
        (image,) = self.ec2_backend.describe_images(ami_ids=[self.version.image_id])
        disks: dict[str, Json] = {}
        for mapping in [*image.block_device_mappings, *self.version.data.get("BlockDeviceMappings", [])]:
            if "Ebs" in mapping:
                disks.setdefault(mapping["DeviceName"], {"DeleteOnTermination": True}).update(mapping["Ebs"])
        ec2: Any = self.ec2_backend
        for ebs in disks.values():
            ebs["Encrypted"] = ebs.get("Encrypted") or ec2.ebs_encryption_by_default
            encryption.check_key(ec2, ebs)
        return {
            device: (
                ec2.create_volume(
                    ebs.get("VolumeSize"), zone, **{xform_name(key): ebs[key] for key in ebs.keys() & _VOLUME_SETTINGS}
                ),
                ebs["DeleteOnTermination"],
            )
            for device, ebs in disks.items()
        }

    def _note(self, description: str, failure: str | None = None) -> None:
        now = datetime.now(UTC)
        activity = {
            "ActivityId": str(uuid.uuid4()),
            "AutoScalingGroupName": self.name,
            "Description": description,
            "Cause": "The desired and the actual capacity differed.",
            "StartTime": now,
            "EndTime": now,
            "Progress": 100,
            "StatusCode": "Failed" if failure else "Successful",
            "StatusMessage": failure,
        }
        self.activities.insert(0, activity)
