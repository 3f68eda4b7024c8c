"""The parts of a launch template that are known without its cluster's resources."""

from typing import Any

from ekspath.catalog.images import DISKS
from ekspath.plan.node_group import GroupPlan
from ekspath.plan.user_data import Bootstrap
from ekspath.spec.disks import DiskSpec, VolumeType
from ekspath.spec.node_group import Capacity
from ekspath.spec.values import Ref

EXTRA_VOLUME_SIZE = 50


def bootstrap(group: GroupPlan) -> Bootstrap:
    spec = group.spec
    return Bootstrap(
        family=spec.os.family,
        script=spec.pre_bootstrap,
        # EKS keeps a managed group's labels up to date without a roll. It taints a custom image's nodes only
        # after they have joined, which is too late.
        labels={} if group.is_managed else group.labels,
        taints=[[each.key, each.value, each.effect.value] for each in group.taints if group.bootstraps_itself],
        # Only the order of a repeated flag has a meaning.
        kubelet_args=sorted(spec.kubelet_args, key=lambda flag: flag.replace(" ", "=").partition("=")[0]),
        kubelet_config=spec.kubelet_config,
        settings=spec.settings,
        max_pods=group.max_pods,
        local_storage=spec.local_storage and spec.local_storage.value,
        ssh=spec.ssh is not None,
        warm_pool=spec.warm_pool is not None,
    )


def pod_device(group: GroupPlan) -> str:
    disks, custom = DISKS[group.spec.os.family], group.custom_image
    return custom.root_device if custom and not disks.system_device else disks.pod_device


def template_settings(group: GroupPlan, image_id: Ref | None) -> dict[str, Any]:
    """Arguments of `aws.ec2.LaunchTemplate`."""
    spec = group.spec
    metadata = {
        "http_endpoint": "enabled",
        "http_tokens": "required",
        "http_put_response_hop_limit": spec.imds_hop_limit,
    }
    settings: dict[str, Any] = {
        "block_device_mappings": _devices(group),
        "metadata_options": metadata | ({"http_protocol_ipv6": "enabled"} if group.network.is_ipv6 else {}),
    }
    if image_id is not None:
        settings["image_id"] = image_id
    if group.type_in_template:
        settings["instance_type"] = next(iter(group.type_names), None)
    if spec.ssh:
        settings["key_name"] = spec.ssh.key_name
    if spec.cpu_credits:
        settings["credit_specification"] = {"cpu_credits": spec.cpu_credits.value}
    if spec.detailed_monitoring:
        settings["monitoring"] = {"enabled": True}
    if spec.capacity_reservation is not None:
        target = {"capacity_reservation_id": spec.capacity_reservation}
        settings["capacity_reservation_specification"] = {"capacity_reservation_target": target}
    if spec.capacity is Capacity.CAPACITY_BLOCK:
        settings["instance_market_options"] = {"market_type": "capacity-block"}
    return settings


def _devices(group: GroupPlan) -> list[dict[str, Any]]:
    disk = group.spec.disk
    devices = {pod_device(group): _volume(disk, group.disk_size)}
    if system_device := DISKS[group.spec.os.family].system_device:
        # With no size it is as large as the image needs, which differs between variants.
        system = DiskSpec.model_construct(type=VolumeType.GP3, kms_key_arn=disk.kms_key_arn)
        devices[system_device] = _volume(system, None)
    devices |= {name: _volume(volume, volume.size or EXTRA_VOLUME_SIZE) for name, volume in group.spec.volumes.items()}
    return [{"device_name": name, "ebs": devices[name]} for name in sorted(devices)]


def _volume(disk: DiskSpec, size: int | None) -> dict[str, Any]:
    optional = {"volume_size": size, "iops": disk.iops, "throughput": disk.throughput, "kms_key_id": disk.kms_key_arn}
    fixed = {"volume_type": disk.type.value, "encrypted": "true", "delete_on_termination": "true"}
    return fixed | {key: value for key, value in optional.items() if value is not None}
