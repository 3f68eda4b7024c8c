"""A node group of either kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from ekspath.account.live import Tag
from ekspath.findings import Finding
from ekspath.plan.names import GROUP_PREFIX_LIMIT, LONG_PREFIX_LIMIT, label, prefix
from ekspath.plan.rollout import Rollout
from ekspath.plan.scaling import auto_scaling_settings, managed_settings, mixed_instances
from ekspath.resources.component import Component
from ekspath.resources.control_plane import ControlPlane
from ekspath.resources.disk_keys import grant_disk_keys
from ekspath.resources.late_checks import checked_role, checked_subnets, checked_template_version
from ekspath.resources.launch_template import launch_template, security_group
from ekspath.resources.node_role import NodeRole
from ekspath.resources.review import RefusedError, Review
from ekspath.spec.node_group import NodeGroupSpec


class NodeGroup(Component):
    """A launch template and the group that runs it: `group` is an EKS node group or an Auto Scaling group."""

    def __init__(
        self,
        name: str,
        spec: NodeGroupSpec | Rollout,
        control_plane: ControlPlane,
        role: NodeRole,
        opts: pulumi.ResourceOptions | None = None,
        *,
        after: Sequence[pulumi.Resource] = (),
    ) -> None:
        alone, review = isinstance(spec, NodeGroupSpec), control_plane.review
        if isinstance(spec, NodeGroupSpec):
            review = _review_alone(name, spec, control_plane, role)
            (spec,) = review.plan.changes
        super().__init__(name, review, review.plan.owner.groups, opts)
        self._rollout = rollout = spec
        group = rollout.group
        if alone:
            after = [*after, *grant_disk_keys(name, self.plan, [group], control_plane, self).get(name, ())]

        tags = self._tags(group.spec.tags, name=group.name)
        self.security_group = (
            security_group(name, group, control_plane, tags, self) if group.has_security_group else None
        )
        self.placement_group = None
        if group.has_placement_group:
            self.placement_group = aws.ec2.PlacementGroup(name, strategy="cluster", tags=tags, opts=self._child())
        self.launch_template = launch_template(
            name, rollout, control_plane, role, self.security_group, self.placement_group, tags, self
        )

        subnet_ids = checked_subnets(control_plane.network.subnet_ids(group.subnets), rollout)
        # A role that is used alone knows nothing of its groups, and so has not checked them.
        role_arn = checked_role(role.arn, [rollout]) if alone else role.arn
        # A number, because `$Latest` reads back as one and so always differs.
        version = checked_template_version(self.launch_template.latest_version.apply(lambda n: str(int(n))), rollout)
        waits_for = [*control_plane.ready_for_nodes, *control_plane.network.egress_routes(group.subnets)]
        options = self._options([*waits_for, *_admission(role, rollout), *after])
        self.group: aws.eks.NodeGroup | aws.autoscaling.Group
        if group.is_managed:
            self.group = managed = self._managed_group(control_plane, role_arn, subnet_ids, version, options)
            self.auto_scaling_group_name = managed.resources.apply(_auto_scaling_group_name)
            self._tag_auto_scaling_group()
        else:
            self.group = self._auto_scaling_group(role_arn, subnet_ids, version, options)
            self.auto_scaling_group_name = self.group.name
        self.register_outputs({})

    def _options(self, depends_on: list[pulumi.Resource]) -> pulumi.ResourceOptions:
        rollout, managed = self._rollout, self._rollout.group.is_managed
        size = "scalingConfig.desiredSize" if managed else "desiredCapacity"
        return self._child(
            depends_on=depends_on,
            ignore_changes=[size] if rollout.leaves_size_alone else [],
            # The provider would make some of these edits in place, where they fail or cut nodes off.
            replace_on_changes=["*"] if rollout.replaces else [],
            # The provider gives up on a roll after an hour, which is a few dozen nodes, while EKS goes on.
            custom_timeouts=pulumi.CustomTimeouts(update="24h") if managed else None,
        )

    def _managed_group(
        self,
        plane: ControlPlane,
        role_arn: pulumi.Output[str],
        subnet_ids: pulumi.Output[list[str]],
        version: pulumi.Output[str],
        options: pulumi.ResourceOptions,
    ) -> aws.eks.NodeGroup:
        rollout, group = self._rollout, self._rollout.group
        return aws.eks.NodeGroup(
            self._prefix,
            cluster_name=plane.cluster.name,
            node_group_name_prefix=prefix(group.name, limit=GROUP_PREFIX_LIMIT),
            node_role_arn=role_arn,
            subnet_ids=subnet_ids,
            launch_template=aws.eks.NodeGroupLaunchTemplateArgs(id=self.launch_template.id, version=version),
            tags=self._tags({**group.spec.tags, **rollout.marks, Tag.TEMPLATE_VERSION: version}),
            opts=options,
            **managed_settings(rollout),
        )

    def _tag_auto_scaling_group(self) -> None:
        """A managed group's own tags reach neither its Auto Scaling group nor its instances."""
        group = self._rollout.group
        for key, value in (group.autoscaler_tags | group.user_tags).items():
            aws.autoscaling.Tag(
                f"{self._prefix}.{label(key[-48:], key)}",
                autoscaling_group_name=self.auto_scaling_group_name,
                tag={"key": key, "value": value, "propagate_at_launch": key in group.user_tags},
                opts=self._child(),
            )

    def _auto_scaling_group(
        self,
        role_arn: pulumi.Output[str],
        subnet_ids: pulumi.Output[list[str]],
        version: pulumi.Output[str],
        options: pulumi.ResourceOptions,
    ) -> aws.autoscaling.Group:
        group, cluster_name = self._rollout.group, self.plan.cluster.name
        on_instances = self._tags(
            {**group.spec.tags, f"kubernetes.io/cluster/{cluster_name}": "owned"}, name=group.name
        )
        tags = on_instances | group.autoscaler_tags | self._rollout.marks | {Tag.ROLE_ARN.value: role_arn}
        template_id = self.launch_template.id
        launch: dict[str, Any] = (
            {"launch_template": {"id": template_id, "version": version}}
            if group.type_in_template
            else {"mixed_instances_policy": mixed_instances(group, template_id, version)}
        )
        return aws.autoscaling.Group(
            self._prefix,
            name_prefix=prefix(cluster_name, group.name, limit=LONG_PREFIX_LIMIT),
            vpc_zone_identifiers=subnet_ids,
            tags=[{"key": key, "value": tags[key], "propagate_at_launch": key in on_instances} for key in sorted(tags)],
            opts=options,
            **launch,
            **auto_scaling_settings(self._rollout),
        )


def _admission(role: NodeRole, rollout: Rollout) -> list[pulumi.Resource]:
    """A group that stays, and that an entry admits, need not wait in every preview for Kubernetes to answer."""
    stays = rollout.live and not (rollout.replaces or rollout.group.spec.allow_replacement)
    return [each for each in role.ready if not (stays and role.entry and each is role.aws_auth)]


def _auto_scaling_group_name(resources: Sequence[Any]) -> str:
    return str(resources[0].autoscaling_groups[0].name)


def _review_alone(name: str, spec: NodeGroupSpec, plane: ControlPlane, role: NodeRole) -> Review:
    key, path = role.role_plan.key, ("nodeGroups", name)
    obstacles = {
        "`perZone` makes several groups.": ("make one NodeGroup for each zone.", spec.per_zone),
        "The role is for the other operating system.": (
            "give Windows groups, and only those, a NodeRole whose name ends in `-windows`.",
            spec.os.is_windows != (role.role_plan.type == "EC2_WINDOWS"),
        ),
        "In CONFIG_MAP mode only aws-auth admits nodes, and it does not map this role.": (
            "pass the role to AwsAuth before making the group.",
            not (plane.plan.access.mode.has_entries or role.aws_auth),
        ),
        "The role has no instance profile, which a self-managed group needs.": (
            "give the group a NodeRole of its own.",
            spec.kind == "self-managed" and role.profile_name is None,
        ),
    }
    if found := [Finding("group-alone", path, message, fix) for message, (fix, holds) in obstacles.items() if holds]:
        raise RefusedError(found)
    changes = {"node_groups": {name: spec.model_copy(update={"role": key})}, "node_roles": {key: role.role_plan.spec}}
    return plane.review.extended(changes, lambda found: found[:2] == path, groups=name)
