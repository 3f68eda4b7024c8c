"""The settings of a managed group and of an Auto Scaling group, apart from what other resources give them."""

from typing import Any

from ekspath.plan.node_group import GroupPlan
from ekspath.plan.rollout import Rollout
from ekspath.spec.node_group import Capacity
from ekspath.spec.scaling import SpotStrategy

_ROLLING_PERCENT = 10


def managed_settings(rollout: Rollout) -> dict[str, Any]:
    """Arguments of `aws.eks.NodeGroup`."""
    group, spec = rollout.group, rollout.group.spec
    percent = spec.rollout.max_unavailable_percent
    limit = (
        {"max_unavailable_percentage": percent} if percent else {"max_unavailable": spec.rollout.max_unavailable or 1}
    )
    settings: dict[str, Any] = {
        "capacity_type": spec.capacity.name,
        "scaling_config": {
            "min_size": spec.size.min,
            "max_size": spec.size.effective_max,
            "desired_size": rollout.size,
        },
        "labels": group.labels,
        "taints": [{"key": each.key, "value": each.value or None, "effect": each.effect.name} for each in group.taints],
        "update_config": {**limit, "update_strategy": "DEFAULT" if spec.rollout.surge else "MINIMAL"},
        "node_repair_config": {"enabled": spec.node_repair},
        "force_update_version": spec.rollout.force,
    }
    if not group.type_in_template:
        settings["instance_types"] = group.type_names
    if group.family:
        release = rollout.image.release if rollout.image else None
        settings |= {"ami_type": group.family.ami_type, "version": group.version, "release_version": release}
    return settings


def auto_scaling_settings(rollout: Rollout) -> dict[str, Any]:
    """Arguments of `aws.autoscaling.Group`."""
    spec = rollout.group.spec
    settings: dict[str, Any] = {
        "min_size": spec.size.min,
        "max_size": spec.size.effective_max,
        "desired_capacity": rollout.size,
        "suspended_processes": sorted({each.value for each in spec.suspended_processes}),
        "max_instance_lifetime": (spec.max_lifetime_days or 0) * 24 * 3600,
    }
    if rollout.group.rolls_on_edit:
        percent = spec.rollout.max_unavailable_percent or _ROLLING_PERCENT
        fewest = 100 if spec.rollout.surge else 100 - percent
        preferences = {
            "min_healthy_percentage": fewest,
            "max_healthy_percentage": fewest + percent,
            "skip_matching": True,
        }
        settings["instance_refresh"] = {"strategy": "Rolling", "preferences": preferences}
    if pool := spec.warm_pool:
        prepared = {} if pool.max_prepared is None else {"max_group_prepared_capacity": pool.max_prepared}
        settings["warm_pool"] = {"pool_state": pool.state.value, "min_size": pool.min, **prepared}
    return settings


def mixed_instances(group: GroupPlan, template_id: object, version: object) -> dict[str, Any]:
    spot = group.spec.spot
    distribution: dict[str, Any] = {
        # The order of the types has no meaning, so it cannot be a priority.
        "on_demand_allocation_strategy": "lowest-price",
        "on_demand_base_capacity": spot.on_demand_base,
        "on_demand_percentage_above_base_capacity": 100,
    }
    if group.spec.capacity is Capacity.SPOT:
        distribution |= {
            "on_demand_percentage_above_base_capacity": spot.on_demand_percent,
            "spot_allocation_strategy": spot.strategy.value,
            # The provider resends AWS's default of 2 unless it is told 0, and only `lowest-price` takes pools.
            "spot_instance_pools": 2 if spot.strategy is SpotStrategy.LOWEST_PRICE else 0,
            "spot_max_price": None if spot.max_price is None else str(spot.max_price),
        }
    template = {
        "launch_template_specification": {"launch_template_id": template_id, "version": version},
        "overrides": [{"instance_type": name} for name in group.type_names],
    }
    return {"launch_template": template, "instances_distribution": distribution}
