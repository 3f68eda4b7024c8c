"""Security groups and their rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import pulumi
import pulumi_aws as aws

from ekspath.plan.names import LONG_PREFIX_LIMIT, prefix
from ekspath.plan.node_group import GroupPlan
from ekspath.spec.ingress import Protocol
from ekspath.spec.values import Cidr


def node_security_group(
    name: str, group: GroupPlan, vpc_id: pulumi.Input[str], tags: Mapping[str, str], parent: pulumi.Resource
) -> aws.ec2.SecurityGroup:
    spec = group.spec
    rules = []
    for key, rule in spec.ingress.items():
        protocol = "-1" if rule.protocol is Protocol.ALL else rule.protocol.value
        rules.append(ingress(key, protocol, rule.ports, rule.cidrs, rule.security_groups))
    if spec.ssh and spec.ssh.cidrs:
        port = spec.os.login_port
        rules.append(ingress("Remote login", "tcp", (port, port), spec.ssh.cidrs))
    # EFA traffic is not IP, so only a rule that names the group itself admits it, in either direction.
    efa: aws.ec2.SecurityGroupIngressArgsDict
    efa = {"description": "EFA", "protocol": "-1", "from_port": 0, "to_port": 0, "self": True}
    return aws.ec2.SecurityGroup(
        name,
        name_prefix=prefix("eks", group.context.cluster.name, group.name, limit=LONG_PREFIX_LIMIT),
        description="Rules of one EKS node group",
        vpc_id=vpc_id,
        ingress=[*rules, efa] if spec.efa else rules,
        egress=[efa] if spec.efa else [],
        tags=tags,
        opts=pulumi.ResourceOptions(parent=parent),
    )


def ingress(
    description: str,
    protocol: str,
    ports: tuple[int, int],
    cidrs: Iterable[Cidr] = (),
    security_groups: Iterable[pulumi.Input[str]] = (),
) -> aws.ec2.SecurityGroupIngressArgsDict:
    ranges = sorted(set(cidrs), key=str)
    return {
        "description": description,
        "protocol": protocol,
        "from_port": ports[0],
        "to_port": ports[1],
        "cidr_blocks": [str(each) for each in ranges if each.version == 4],
        "ipv6_cidr_blocks": [str(each) for each in ranges if each.version == 6],
        "security_groups": sorted_ids(security_groups),
    }


def sorted_ids(ids: Iterable[pulumi.Input[str]]) -> pulumi.Output[list[str]]:
    return pulumi.Output.all(*ids).apply(lambda known: sorted(set(known)))
