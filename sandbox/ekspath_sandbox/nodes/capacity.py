"""What a node has, and how much of it is left for pods."""

from moto.ec2.models.instance_types import INSTANCE_TYPES

from ekspath_sandbox.documents import Json
from ekspath_sandbox.state.model import Launch

# The defaults of the EKS images. Each further core reserves 2.5 millicores.
_RESERVED_MILLICORES = (60, 10, 5, 5)
_RESERVED_MIB, _RESERVED_MIB_PER_POD, _EVICTION_MIB = 255, 11, 100


def of(launch: Launch, pods: int) -> Json:
    """The `capacity` and `allocatable` of its Node."""
    facts = INSTANCE_TYPES[launch.instance_type]
    cores, memory = facts["VCpuInfo"]["DefaultVCpus"], facts["MemoryInfo"]["SizeInMiB"]
    volumes = launch.instance.ec2_backend.volumes
    disk = 1024 * max(
        (
            volumes[each.volume_id].size
            for each in launch.instance.block_device_mapping.values()
            if each.volume_id in volumes
        ),
        default=0,
    )
    reserved_cpu = sum(_RESERVED_MILLICORES[:cores]) + max(0, cores - 4) * 5 // 2
    reserved_memory = _RESERVED_MIB + _RESERVED_MIB_PER_POD * pods + _EVICTION_MIB
    return {
        "capacity": {"cpu": str(cores), "memory": f"{memory}Mi", "ephemeral-storage": f"{disk}Mi", "pods": str(pods)},
        "allocatable": {
            "cpu": f"{cores * 1000 - reserved_cpu}m",
            "memory": f"{max(0, memory - reserved_memory)}Mi",
            "ephemeral-storage": f"{max(0, disk * 9 // 10 - 1024)}Mi",
            "pods": str(pods),
        },
    }
