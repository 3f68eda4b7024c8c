"""Placement groups, which moto lacks."""

from collections import defaultdict

from moto.ec2.utils import random_id

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.cloud.patches.tags import requested_tags, tags_of
from ekspath_sandbox.documents import Json

groups: defaultdict[str, dict[str, Json]] = defaultdict(dict)
"""By region and name."""

_STRATEGY_SETTINGS: dict[str, Json] = {"partition": {"PartitionCount": 2}, "spread": {"SpreadLevel": "rack"}}


@handles("ec2", "CreatePlacementGroup")
def _create(call: Call) -> Json:
    name, strategy = call.params["GroupName"], call.params["Strategy"]
    if name in groups[call.region]:
        raise AwsError("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
    defaults = _STRATEGY_SETTINGS.get(strategy, {})
    group = groups[call.region][name] = {
        "GroupName": name,
        "GroupId": random_id("pg", size=17),
        "GroupArn": f"arn:{call.partition}:ec2:{call.region}:{ACCOUNT}:placement-group/{name}",
        "State": "available",
        "Strategy": strategy,
        **{key: call.params.get(key, default) for key, default in defaults.items()},
    }
    call.ec2.create_tags([group["GroupId"]], requested_tags(call))
    return {"PlacementGroup": group | {"Tags": tags_of(call, group["GroupId"])}}


@handles("ec2", "DescribePlacementGroups")
def _describe(call: Call) -> Json:
    found = [_named(call, name) for name in call.params.get("GroupNames") or groups[call.region]]
    ids = call.params.get("GroupIds")
    wanted = [each for each in found if not ids or each["GroupId"] in ids]
    if call.params.get("Filters"):
        raise NotImplementedError("filters on placement groups")
    return {"PlacementGroups": [each | {"Tags": tags_of(call, each["GroupId"])} for each in wanted]}


@handles("ec2", "DeletePlacementGroup")
def _delete(call: Call) -> Json:
    del groups[call.region][_named(call, call.params["GroupName"])["GroupName"]]
    return {}


def _named(call: Call, name: str) -> Json:
    if name not in groups[call.region]:
        raise AwsError("InvalidPlacementGroup.Unknown", f"The placement group '{name}' is unknown.")
    return groups[call.region][name]
