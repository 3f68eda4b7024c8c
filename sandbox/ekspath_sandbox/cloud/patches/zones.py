"""Zones and what they offer: opt-in status, a Local Zone to opt in to, and the regions that moto has no data for."""

from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend, Zone
from moto.ec2.models.instance_types import INSTANCE_TYPE_OFFERINGS
from moto.utilities.utils import PARTITION_NAMES, REGION_PREFIX_TO_PARTITION

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.documents import Json

_LOCAL_ZONES = {
    "us-east-1-bos-1": Zone("us-east-1-bos-1a", "us-east-1", "use1-bos1-az1", "local-zone"),
    "us-west-2-lax-1": Zone("us-west-2-lax-1a", "us-west-2", "usw2-lax1-az1", "local-zone"),
}
# Where moto has no list, as in GovCloud and China, a zone is given the offerings of this one.
_STAND_IN = "us-west-2a"
# The stems of their zone IDs are invented.
_ISOLATED_REGIONS = {
    "us-iso-east-1": "usie1",
    "us-iso-west-1": "usiw1",
    "us-isob-east-1": "usibe1",
    "eu-isoe-west-1": "euiew1",
    "us-isof-east-1": "usife1",
    "us-isof-south-1": "usifs1",
}
_ZONE_FILTERS = {
    "group-name": "GroupName",
    "opt-in-status": "OptInStatus",
    "region-name": "RegionName",
    "state": "State",
    "zone-id": "ZoneId",
    "zone-name": "ZoneName",
    "zone-type": "ZoneType",
}

_zones: dict[str, list[Any]] = RegionsAndZonesBackend.zones
_zones["cn-north-1"].append(Zone("cn-north-1d", "cn-north-1", "cnn1-az4"))

REGION_PREFIX_TO_PARTITION.update({"eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f"})
PARTITION_NAMES.extend(["aws-iso-e", "aws-iso-f"])
for _region, _short in _ISOLATED_REGIONS.items():
    _zones[_region] = [Zone(_region + letter, _region, f"{_short}-az{at}") for at, letter in enumerate("abc", 1)]


def offerings(region: str) -> dict[str, list[str]]:
    """The instance types on offer, by zone name."""
    return {zone.name: _known(region).get(zone.name) or _known(_STAND_IN[:-1])[_STAND_IN] for zone in _zones[region]}


@cache
def _known(region: str) -> dict[str, list[str]]:
    by_zone = defaultdict(list)
    for offering in INSTANCE_TYPE_OFFERINGS["availability-zone"].get(region, []):
        by_zone[offering["Location"]].append(offering["InstanceType"])
    return by_zone


@handles("ec2", "DescribeInstanceTypeOfferings")
def _describe_offerings(call: Call) -> Json:
    kind = call.params.get("LocationType", "region")
    offered = offerings(call.region)
    by_location = defaultdict[str, set[str]](set)
    for zone in _zones[call.region]:
        location = {"region": call.region, "availability-zone": zone.name, "availability-zone-id": zone.zone_id}[kind]
        by_location[location].update(offered[zone.name])
    rows = [
        {"InstanceType": instance_type, "Location": location, "LocationType": kind}
        for location, instance_types in by_location.items()
        for instance_type in sorted(instance_types)
    ]
    return {"InstanceTypeOfferings": filtered(call, rows, {"instance-type": "InstanceType", "location": "Location"})}


@handles("ec2", "DescribeAvailabilityZones")
def _describe_zones(call: Call) -> Json:
    rows = [_describe(zone) for zone in _zones[call.region]]
    for parameter, key in (("ZoneNames", "ZoneName"), ("ZoneIds", "ZoneId")):
        if wanted := call.params.get(parameter):
            if unknown := set(wanted) - {row[key] for row in rows}:
                raise AwsError("InvalidParameterValue", f"Invalid availability zone: [{', '.join(sorted(unknown))}]")
            rows = [row for row in rows if row[key] in wanted]
    return {"AvailabilityZones": filtered(call, rows, _ZONE_FILTERS)}


def _describe(zone: Any) -> Json:
    local = zone.zone_type == "local-zone"
    return {
        "ZoneName": zone.name,
        "ZoneId": zone.zone_id,
        "ZoneType": zone.zone_type,
        "RegionName": zone.region_name,
        "State": zone.state,
        "OptInStatus": "opted-in" if local else "opt-in-not-required",
        "GroupName": zone.name[:-1] if local else f"{zone.region_name}-zg-1",
        "NetworkBorderGroup": zone.name[:-1],
        "Messages": [],
    }


@handles("ec2", "ModifyAvailabilityZoneGroup")
def _opt_in(call: Call) -> Json:
    zone = _LOCAL_ZONES.get(call.params["GroupName"])
    if zone is None or zone.region_name != call.region or call.params["OptInStatus"] != "opted-in":
        raise AwsError("InvalidParameterValue", f"The sandbox can only opt in to {' and '.join(_LOCAL_ZONES)}.")
    if zone not in _zones[call.region]:
        _zones[call.region].append(zone)
    return {"Return": True}


def filtered(call: Call, rows: list[Json], keys: dict[str, str]) -> list[Json]:
    for each in call.params.get("Filters", []):
        if each["Name"] not in keys:
            raise AwsError("InvalidParameterValue", f"The filter '{each['Name']}' is invalid")
        rows = [row for row in rows if any(fnmatchcase(row[keys[each["Name"]]], value) for value in each["Values"])]
    return rows
