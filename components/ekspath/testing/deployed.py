"""Answers look-ups from what an earlier mock deployment left, so that edits can be tested."""

from collections.abc import Sequence
from typing import Any

from ekspath.testing.deployment import Resource

Answer = dict[str, Any]

# For each look-up: the kind of resource, its argument, and the output that this must equal.
_SINGLE = {
    "getAccessEntry": ("AccessEntry", "principalArn", "principalArn"),
    "getAddon": ("Addon", "addonName", "addonName"),
    "getCluster": ("Cluster", "name", "name"),
    "getGroup": ("Group", "name", "name"),
    "getInstanceProfile": ("InstanceProfile", "name", "name"),
    "getKey": ("Key", "keyId", "id"),
    "getLaunchTemplate": ("LaunchTemplate", "id", "id"),
    "getLogGroup": ("LogGroup", "name", "name"),
    "getNodeGroup": ("NodeGroup", "nodeGroupName", "nodeGroupName"),
    "getOpenIdConnectProvider": ("OpenIdConnectProvider", "arn", "id"),
    "getRole": ("Role", "name", "name"),
    "getSubnet": ("Subnet", "id", "id"),
    "getVpc": ("Vpc", "id", "id"),
}
# For each listing: the kind of resource, the answer's key, and the output that it lists.
_LISTINGS = {
    "getAmiIds": ("Group", "names", "name"),
    "getEips": ("Eip", "allocationIds", "id"),
    "getNodeGroups": ("NodeGroup", "names", "nodeGroupName"),
    "getRoles": ("Role", "arns", "arn"),
    "getUsers": ("User", "arns", "arn"),
    **{f"get{kind}s": (kind, "ids", "id") for kind in ("NatGateway", "RouteTable", "SecurityGroup", "Subnet", "Vpc")},
}


def answer(resources: Sequence[Resource], function: str, given: Answer) -> Answer | None:
    """None where no deployment has a say. Empty for a resource that was deployed and is gone."""
    if function == "readStackResourceOutputs":
        return {"outputs": {each.urn: {"type": each.type, "outputs": each.state} for each in resources}}
    if function in _LISTINGS and "pathPrefix" not in given:
        kind, key, output = _LISTINGS[function]
        return {key: [each.outputs[output] for each in resources if each.is_a(kind) and each.outputs]}
    kind, argument, output = _SINGLE.get(function, ("", "", ""))
    same = (
        each for each in resources if each.is_a(kind) and (each.outputs or each.state)[output] == given.get(argument)
    )
    return next((dict(each.outputs) for each in same), None)
