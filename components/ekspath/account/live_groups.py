"""Reads a running group of either kind."""

from dataclasses import replace

from ekspath.account.live import LiveGroup, Tag, TemplateRecord
from ekspath.account.lookups import Answer, only
from ekspath.spec.node_group import Kind


def managed_group(answer: Answer) -> LiveGroup:
    scaling, tags = only(answer, "scalingConfigs"), answer["tags"]
    image = {"ami_type": answer["amiType"], "version": answer["version"], "release": answer["releaseVersion"]}
    return LiveGroup(
        physical_name=answer["nodeGroupName"],
        kind=Kind.MANAGED,
        failed=answer["status"] == "CREATE_FAILED",
        size=int(scaling["desiredSize"]),
        min=int(scaling["minSize"]),
        max=int(scaling["maxSize"]),
        subnet_ids=frozenset(answer["subnetIds"]),
        role_arn=answer["nodeRoleArn"],
        tags=tags,
        template=replace(TemplateRecord.parse(tags.get(Tag.TEMPLATE, "")), **image),
        template_version=only(answer, "launchTemplates").get("version", ""),
        instance_types=frozenset(answer.get("instanceTypes") or ()),
        capacity=answer["capacityType"],
    )


def self_managed_group(answer: Answer) -> LiveGroup:
    tags = {tag["key"]: tag["value"] for tag in answer["tags"]}
    return LiveGroup(
        physical_name=answer["name"],
        kind=Kind.SELF_MANAGED,
        failed=False,
        size=int(answer["desiredCapacity"]),
        min=int(answer["minSize"]),
        max=int(answer["maxSize"]),
        subnet_ids=frozenset(answer["vpcZoneIdentifier"].split(",")),
        role_arn=tags.get(Tag.ROLE_ARN, ""),
        tags=tags,
        template=TemplateRecord.parse(tags.get(Tag.TEMPLATE, "")),
    )
