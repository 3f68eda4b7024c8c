"""A new group that can take the pods of a removed one starts large enough for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil

from ekspath.account.live_group import Departure
from ekspath.plan.change import Change
from ekspath.plan.names import digest
from ekspath.plan.node_group import GroupPlan


def _taints(keys: Iterable[str]) -> list[str]:
    # A taint may be secret, and these go in the state.
    return sorted({digest(key) for key in keys})


def departure(group: GroupPlan) -> Departure:
    return Departure(
        minutes=group.spec.rollout.drain_timeout_minutes,
        force=group.spec.rollout.force,
        allow_replacement=group.spec.allow_replacement,
        taints=_taints(each.key for each in group.taints),
        vcpus=min((each.vcpus for each in group.types), default=0),
        accelerated=any(each.accelerators for each in group.types),
    )


def inherited_sizes(groups: Sequence[GroupPlan], removals: Sequence[Change]) -> Counter[str]:
    """By group name: its share of the removed nodes, and more if its own have fewer vCPUs."""
    sizes: Counter[str] = Counter()
    for change in removals:
        new = [(group, departure(group)) for group in groups if not group.deployed.groups]
        for old in change.ended:
            left = change.deployed.departure or Departure(
                taints=_taints(key for key, _, _ in old.taints),
                accelerated=any(word in old.made_from.ami_type for word in ("NVIDIA", "NEURON")),
            )
            heirs = {
                group.name: max(1, left.vcpus / its.vcpus) if its.vcpus else 1
                for group, its in new
                if (group.spec.os.is_windows, its.accelerated) == (old.made_from.windows, left.accelerated)
                and set(its.taints) <= set(left.taints)
            }
            sizes.update({name: ceil(old.size * factor / len(heirs)) for name, factor in heirs.items()})
    return sizes
