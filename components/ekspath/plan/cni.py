"""The modes of the VPC CNI that the rest of the stack must provide for, however the file turns them on."""

from typing import NamedTuple

from ekspath.catalog.addons import CNI
from ekspath.spec.cluster import ClusterSpec


class CniModes(NamedTuple):
    # On Linux nodes.
    prefix_delegation: bool
    # Security groups for pods.
    pod_eni: bool


def cni_modes(cluster: ClusterSpec) -> CniModes:
    addon = cluster.addons.get(CNI)
    env = addon.config.get("env") if addon and addon.enabled else None

    def is_on(variable: str, default: bool) -> bool:
        value = env.get(variable) if isinstance(env, dict) else None
        return str(value).lower() in ("true", "t", "1") if isinstance(value, str | int) else default

    return CniModes(
        is_on("ENABLE_PREFIX_DELEGATION", cluster.network.prefix_delegation), is_on("ENABLE_POD_ENI", False)
    )
