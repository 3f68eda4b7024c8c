"""A Mermaid diagram of a stack's zones, subnets and groups."""

import re
from collections.abc import Iterator

from ekspath.cli.explain.options import plain
from ekspath.findings import listed
from ekspath.plan.addresses import Tier
from ekspath.plan.cluster import Plan
from ekspath.plan.network import SubnetPlan
from ekspath.plan.node_group import GroupPlan

_GROUPS_IN_A_BOX = 8
_NO_WRAPPING = '%%{init: {"flowchart": {"wrappingWidth": 600, "nodeSpacing": 20}}}%%'

# Text colours are set too, so that the diagram reads in light and dark themes.
_STYLES = {
    "private": "fill:#dbeafe,stroke:#2563eb,color:#111",
    "public": "fill:#dcfce7,stroke:#16a34a,color:#111",
    "controlplane": "fill:#fef3c7,stroke:#d97706,color:#111",
    "pods": "fill:#f3e8ff,stroke:#9333ea,color:#111",
}


def mermaid(plan: Plan) -> str:
    return "\n".join([_NO_WRAPPING, "flowchart LR", *(f"  {line}" for line in _lines(plan))])


def _lines(plan: Plan) -> Iterator[str]:
    network = plan.network
    ids = {subnet: f"subnet{number}" for number, subnet in enumerate(network.subnets)}
    existing = network.spec.existing
    yield f"subgraph vpc[{_label(f'VPC {plain(existing.vpc_id) if existing else listed(network.vpc_ranges)}')}]"
    for number, zone in enumerate(dict.fromkeys(subnet.zone for subnet in ids)):
        yield f"  subgraph zone{number}[{_label(zone or 'zones of the subnets')}]"
        for subnet in (subnet for subnet in ids if subnet.zone == zone):
            yield f"    {ids[subnet]}[{_subnet_label(plan, subnet)}]:::{_style(subnet.tier)}"
        yield "  end"
    yield "end"

    yield f"eks([{_label(plan.cluster.name, f'EKS {plan.cluster.version}')}]):::controlplane"
    yield from (f"eks -.-> {ids[subnet]}" for subnet in network.tier(Tier.CONTROL_PLANE))

    # Groups that run in the same subnets share a box, which keeps thirty groups as readable as three.
    boxes: dict[tuple[SubnetPlan, ...], list[GroupPlan]] = {}
    for group in plan.groups:
        boxes.setdefault(tuple(group.subnets), []).append(group)
    for number, (subnets, groups) in enumerate(boxes.items()):
        lines = [_group_line(group) for group in groups[:_GROUPS_IN_A_BOX]]
        lines += [f"and {len(groups) - _GROUPS_IN_A_BOX} more"] * (len(groups) > _GROUPS_IN_A_BOX)
        yield f"groups{number}({_label(*lines)}):::{groups[0].spec.subnets}"
        yield from (f"groups{number} --> {ids[subnet]}" for subnet in subnets if subnet in ids)
    yield from (f"classDef {name} {style}" for name, style in _STYLES.items())


def _style(tier: Tier) -> str:
    return tier.replace("-", "")


def _subnet_label(plan: Plan, subnet: SubnetPlan) -> str:
    has_nat = subnet.tier is Tier.PUBLIC and subnet.zone in plan.network.nat_zones
    return _label(f"{subnet.tier} {plain(subnet.id or subnet.cidr)}{', NAT' if has_nat else ''}")


def _group_line(group: GroupPlan) -> str:
    size, types = group.spec.size, group.type_names
    count = size.min if size.min == size.effective_max else f"{size.min} to {size.effective_max}"
    others = [f"+{len(types) - 1}"] * (len(types) > 1)
    return " ".join([f"{group.name}: {count}", *types[:1], *others])


def _label(*lines: object) -> str:
    """Quoted text, with every character that Mermaid or HTML could act on written as an entity."""
    safe = (re.sub(r"[^A-Za-z0-9 .,:/+-]", lambda found: f"#{ord(found[0])};", str(line)) for line in lines)
    return f'"{"<br>".join(safe)}"'
