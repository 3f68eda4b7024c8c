"""Which of the account's instances want to join a cluster, and what each was launched with."""

from collections.abc import Iterator
from typing import Any

from ekspath_sandbox.documents import Json
from ekspath_sandbox.nodes import user_data
from ekspath_sandbox.state.model import Cluster, Launch


def running(cluster: Cluster) -> set[str]:
    return {member.instance_id for scaling in cluster.account.scaling_groups.values() for member in _members(scaling)}


def new(cluster: Cluster) -> Iterator[Launch]:
    """Unknown instances that belong to a managed group, have the cluster's tag, or name its endpoint."""
    managed = {group.scaling_group_name: group for group in cluster.groups.values()}
    for scaling in cluster.account.scaling_groups.values():
        group = managed.get(scaling.name)
        for member in _members(scaling):
            if member.instance_id in cluster.nodes or not scaling.ec2_launch_template:
                continue
            instance = member.instance
            template = group.template if group else _template(cluster, member.launch_template)
            tags = {tag["key"]: tag["value"] for tag in instance.get_tags()}
            if f"kubernetes.io/cluster/{cluster.name}" in tags or cluster.kube.endpoint.encode() in user_data.raw(
                template
            ):
                yield Launch(
                    instance=instance,
                    scaling_group=scaling.name,
                    subnet=cluster.account.subnet(instance.subnet_id),
                    instance_type=instance.instance_type,
                    image_id=instance.image_id,
                    template=template,
                    role=cluster.account.role(group.doc["nodeRole"]) if group else _role(cluster, template),
                    group=group,
                    source=group.source if group else {},
                )


def failed(cluster: Cluster) -> dict[str, str]:
    """The cluster's Auto Scaling groups whose last launch failed, with the reason."""
    return {
        name: scaling.activities[0]["StatusMessage"]
        for name, scaling in cluster.account.scaling_groups.items()
        if any(tag["Key"] == f"kubernetes.io/cluster/{cluster.name}" for tag in scaling.tags)
        and len(scaling.instance_states) < scaling.desired_capacity
        and scaling.activities
        and scaling.activities[0]["StatusCode"] == "Failed"
    }


def _members(scaling: Any) -> list[Any]:
    return [member for member in scaling.active_instances() if member.instance.state == "running"]


def _template(cluster: Cluster, reference: Json) -> Json:
    template = cluster.account.template(reference["LaunchTemplateId"], None)
    versions = template.versions if template else []
    return next((each.data for each in versions if str(each.number) == reference["Version"]), {})


def _role(cluster: Cluster, template: Json) -> Any:
    wanted = template.get("IamInstanceProfile", {})
    profiles = cluster.account.iam.instance_profiles.values()
    named = (each for each in profiles if each.arn == wanted.get("Arn") or each.name == wanted.get("Name"))
    return next((role for profile in named for role in profile.roles), None)
