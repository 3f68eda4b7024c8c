"""The EKS cluster's settings, apart from what other resources give it."""

from typing import Any

from ekspath.plan.cluster import Plan
from ekspath.spec.access import AuthMode
from ekspath.spec.control_plane import ControlPlaneTier


def cluster_settings(plan: Plan, auto_mode_role_arn: object) -> dict[str, Any]:
    """Arguments of `aws.eks.Cluster`."""
    spec, service_cidr = plan.cluster, plan.network.service_cidr
    # Admins are named in the file. Only CONFIG_MAP mode insists on making the creator one.
    creator_is_admin = bool(plan.access.creator) or spec.access.mode is AuthMode.CONFIG_MAP
    settings: dict[str, Any] = {
        "name": spec.name,
        "version": spec.version,
        "access_config": {
            "authentication_mode": spec.access.mode.value,
            "bootstrap_cluster_creator_admin_permissions": creator_is_admin,
        },
        "bootstrap_self_managed_addons": False,
        "deletion_protection": spec.deletion_protection,
        "enabled_cluster_log_types": sorted({each.value for each in spec.control_plane.logs}),
        "kubernetes_network_config": {
            "ip_family": spec.network.ip_family.value,
            "service_ipv4_cidr": service_cidr and str(service_cidr),
        },
        "upgrade_policy": {"support_type": spec.control_plane.support.name},
    }
    # Not every partition has the rest. Each is sent only while it is on, or to turn it off.
    live = plan.live.cluster
    if spec.auto_mode.enabled or (live and live.auto_mode):
        switch = {"enabled": spec.auto_mode.enabled}
        pools = sorted({pool.value for pool in spec.auto_mode.node_pools})
        nodes = {} if auto_mode_role_arn is None else {"node_pools": pools, "node_role_arn": auto_mode_role_arn}
        settings["kubernetes_network_config"]["elastic_load_balancing"] = switch
        settings |= {"storage_config": {"block_storage": switch}, "compute_config": {**switch, **nodes}}
    tier = spec.control_plane.tier
    if {tier, live.tier if live else tier} != {ControlPlaneTier.STANDARD}:
        settings["control_plane_scaling_config"] = {"tier": tier.value}
    if spec.control_plane.zonal_shift or (live and live.has_zonal_shift_setting):
        settings["zonal_shift_config"] = {"enabled": spec.control_plane.zonal_shift}
    if hybrid := spec.hybrid_nodes:
        ranges = {"remote_node_networks": hybrid.node_cidrs, "remote_pod_networks": hybrid.pod_cidrs}
        settings["remote_network_config"] = {
            key: {"cidrs": sorted(map(str, cidrs))} for key, cidrs in ranges.items() if cidrs
        }
    return settings
