"""EC2 tags: read without a search, and allowed on every kind of resource that the sandbox has."""

from typing import Any

from moto.ec2.models.core import TaggedEC2Resource
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, EC2_RESOURCE_TO_PREFIX

from ekspath_sandbox.cloud.calls import Call
from ekspath_sandbox.documents import Json

EC2_RESOURCE_TO_PREFIX["placement-group"] = "pg"
EC2_PREFIX_TO_RESOURCE["pg"] = "placement-group"


def requested_tags(call: Call) -> dict[str, str]:
    """The tags of a call that creates one resource."""
    specifications = call.params.get("TagSpecifications", [])
    return {tag["Key"]: tag.get("Value", "") for each in specifications for tag in each.get("Tags", [])}


def tags_of(call: Call, resource_id: str) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in call.ec2.tags.get(resource_id, {}).items()]


def _get_tags(resource: Any) -> list[dict[str, str]]:
    """moto matches a pattern against every tag in the account, for each resource in each answer."""
    tags = resource.ec2_backend.tags.get(resource.id, {})
    return [{"resource_id": resource.id, "key": key, "value": value} for key, value in tags.items()]


setattr(TaggedEC2Resource, "get_tags", _get_tags)  # noqa: B010
