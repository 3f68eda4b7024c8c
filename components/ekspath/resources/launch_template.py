"""A group's launch template, with the security group and the placement group that it names."""

from __future__ import annotations

import base64
from typing import Any, cast

import pulumi
import pulumi_aws as aws

from ekspath.plan.names import LONG_PREFIX_LIMIT, prefix
from ekspath.plan.node_group import GroupPlan
from ekspath.plan.rollout import Rollout
from ekspath.plan.user_data import Bootstrap, ClusterDetails, render
from ekspath.resources.control_plane import ControlPlane
from ekspath.resources.node_role import NodeRole
from ekspath.resources.secrets import hide_if_secret
from ekspath.resources.security_group import ingress, sorted_ids
from ekspath.spec.ingress import Protocol
from ekspath.spec.unknown import is_known

_TAGGED = ("instance", "network-interface", "volume")


def security_group(
    name: str, group: GroupPlan, plane: ControlPlane, tags: dict[str, Any], parent: pulumi.Resource
) -> aws.ec2.SecurityGroup:
    spec = group.spec
    rules = []
    for key, rule in spec.ingress.items():
        protocol = "-1" if rule.protocol is Protocol.ALL else rule.protocol.value
        rules.append(ingress(key, protocol, rule.ports, rule.cidrs, rule.security_groups))
    if spec.ssh:
        port = spec.os.login_port
        rules.append(ingress("Remote login", "tcp", (port, port), spec.ssh.cidrs))
    # EFA traffic is not IP, so only a rule that names the group itself admits it, in either direction.
    itself = {"description": "EFA", "protocol": "-1", "from_port": 0, "to_port": 0, "self": True}
    fabric: list[Any] = [itself] if spec.efa else []
    return aws.ec2.SecurityGroup(
        name,
        name_prefix=prefix("eks", group.context.cluster.name, group.name, limit=LONG_PREFIX_LIMIT),
        description="Rules of one EKS node group",
        vpc_id=plane.network.vpc_id,
        ingress=rules + fabric,
        egress=fabric,
        tags=tags,
        opts=pulumi.ResourceOptions(parent=parent),
    )


def launch_template(
    name: str,
    rollout: Rollout,
    plane: ControlPlane,
    role: NodeRole,
    own_group: aws.ec2.SecurityGroup | None,
    placement: aws.ec2.PlacementGroup | None,
    tags: dict[str, Any],
    parent: pulumi.Resource,
) -> aws.ec2.LaunchTemplate:
    group, settings = rollout.group, dict(rollout.settings)
    # Once a template names any security group, EKS stops adding the cluster's.
    extra = [*group.spec.security_groups, *([own_group.id] if own_group else [])]
    groups = sorted_ids([plane.security_group_id, *extra]) if extra else [plane.security_group_id]
    if group.efa_interfaces:
        settings["network_interfaces"] = [
            {
                "network_card_index": card,
                "device_index": min(card, 1),
                # Only the first needs addresses, and they are scarce.
                "interface_type": "efa-only" if card else "efa",
                "security_groups": groups,
                "delete_on_termination": "true",
            }
            for card in range(group.efa_interfaces)
        ]
    else:
        settings["vpc_security_group_ids"] = groups
    if placement:
        settings["placement"] = {"group_name": placement.name}
    if not group.is_managed:
        settings["iam_instance_profile"] = {"name": role.profile_name}
    kept = ["tagSpecifications"] if rollout.keeps_instance_tags else []
    return aws.ec2.LaunchTemplate(
        name,
        name_prefix=prefix(group.context.cluster.name, group.name, limit=LONG_PREFIX_LIMIT - 3),
        update_default_version=True,
        user_data=_user_data(rollout, plane),
        tag_specifications=[{"resource_type": kind, "tags": rollout.instance_tags} for kind in _TAGGED],
        tags=tags,
        opts=pulumi.ResourceOptions(parent=parent, ignore_changes=kept),
        **settings,
    )


def _user_data(rollout: Rollout, plane: ControlPlane) -> pulumi.Output[Any]:
    details = None
    if rollout.group.bootstraps_itself:
        details = ClusterDetails(
            name=plane.plan.cluster.name,
            endpoint=plane.cluster.endpoint,
            certificate=plane.cluster.certificate_authority.data,
            service_cidr=plane.service_cidr,
        )
    node = rollout.bootstrap
    # Pulumi is slow to look through a value for Outputs, so it gets only the parts that can have any.
    parts = {key: value for key, value in node.items() if not is_known(value)}

    def encode(known: list[Any]) -> str | None:
        whole = cast(Bootstrap, {**node, **(known[0] or {})})
        return base64.b64encode(render(whole, known[1]).encode()).decode() or None

    text = pulumi.Output.all(parts or None, details).apply(encode)
    spec = rollout.group.spec
    from_user = (
        spec.pre_bootstrap is not None or spec.settings or spec.kubelet_args or spec.kubelet_config or spec.labels
    )
    return hide_if_secret(text, plane.review.stack) if from_user else text
