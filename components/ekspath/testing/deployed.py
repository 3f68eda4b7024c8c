"""Answers look-ups from what an earlier mock deployment left, so that edits can be tested."""

from collections.abc import Mapping, Sequence
from typing import Any

from ekspath.testing.deployment import Resource

Answer = dict[str, Any]

# For each look-up: the kind of resource, and the output that each argument must equal.
_SINGLE = {
    "getAccessEntry": ("AccessEntry", {"principalArn": "principalArn"}),
    "getAddon": ("Addon", {"addonName": "addonName"}),
    "getCluster": ("Cluster", {"name": "name"}),
    "getGroup": ("Group", {"name": "name"}),
    "getLogGroup": ("LogGroup", {"name": "name"}),
    "getNodeGroup": ("NodeGroup", {"nodeGroupName": "nodeGroupName"}),
    "getRole": ("Role", {"name": "name"}),
    "getSubnet": ("Subnet", {"id": "id"}),
    "getVpc": ("Vpc", {"id": "id"}),
}
# For each listing: the kind of resource, the answer's key, and the output that it lists.
_LISTINGS = {
    "getAmiIds": ("Group", "names", "name"),
    "getClusters": ("Cluster", "names", "name"),
    "getEips": ("Eip", "allocationIds", "id"),
    "getNodeGroups": ("NodeGroup", "names", "nodeGroupName"),
    "getRoles": ("Role", "names", "name"),
    "getSubnets": ("Subnet", "ids", "id"),
    "getVpcs": ("Vpc", "ids", "id"),
}


def answer(resources: Sequence[Resource], zones: Mapping[str, str], function: str, given: Answer) -> Answer | None:
    def of_kind(kind: str) -> list[Answer]:
        return [each.outputs for each in resources if each.is_a(kind)]

    if function in _LISTINGS and "pathPrefix" not in given:
        kind, key, output = _LISTINGS[function]
        return {key: [each[output] for each in of_kind(kind) if _passes(each, given.get("filters", ()))]}
    kind, keys = _SINGLE.get(function, ("", {}))
    found = next((each for each in of_kind(kind) if all(each[keys[key]] == given.get(key) for key in keys)), None)
    if found is None:
        return None
    # Data sources give a block as a list of one, under its plural.
    state = found | {f"{key}s": [value] for key, value in found.items() if isinstance(value, dict)}
    match kind:
        case "Cluster":
            first = found["vpcConfig"]["subnetIds"][0]
            vpc_id = next((each["vpcId"] for each in of_kind("Subnet") if each["id"] == first), "vpc-0123456789abcdef0")
            network = {**found["kubernetesNetworkConfig"]}
            if network["ipFamily"] == "ipv6":
                del network["serviceIpv4Cidr"]
            return (
                {"status": "ACTIVE"}
                | state
                | {"vpcConfig": found["vpcConfig"] | {"vpcId": vpc_id}, "kubernetesNetworkConfigs": [network]}
            )
        case "NodeGroup":
            return {
                "status": "ACTIVE",
                "amiType": "CUSTOM",
                "version": of_kind("Cluster")[0]["version"],
                "releaseVersion": "",
            } | state
        case "Group":
            return state | {"vpcZoneIdentifier": ",".join(found["vpcZoneIdentifiers"])}
        case "Subnet":
            return state | {"availabilityZoneId": zones[found["availabilityZone"]], "availableIpAddressCount": 8}
    return {"type": "STANDARD"} | state


def _passes(state: Answer, filters: Sequence[Answer]) -> bool:
    tags = state.get("tags", {})
    tags = {tag["key"]: tag["value"] for tag in tags} if isinstance(tags, list) else tags
    return all(tags.get(each["name"][4:]) in each["values"] for each in filters if each["name"].startswith("tag:"))
