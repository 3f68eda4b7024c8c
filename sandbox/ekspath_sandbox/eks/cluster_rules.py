"""What EKS demands of a cluster's settings, at creation and in updates."""

import re
from ipaddress import IPv4Network, ip_network
from itertools import combinations
from typing import Any

from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks import roles
from ekspath_sandbox.eks.errors import INVALID_REQUEST, EksError, require, valid
from ekspath_sandbox.state.account import Account

LOG_TYPES = ("api", "audit", "authenticator", "controllerManager", "scheduler")
_ZONES_WITHOUT_CONTROL_PLANES = {"use1-az3", "usw1-az2", "cac1-az3"}
_PRIVATE = [IPv4Network(cidr) for cidr in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]
_SHARED = IPv4Network("100.64.0.0/10")


def subnets(account: Account, ids: list[str], vpc_id: str | None = None) -> list[Any]:
    """Subnets that exist, all in one VPC."""
    found = [valid(account.subnet(each), f"The subnet ID '{each}' is unknown.") for each in ids]
    require(found, "At least one subnet is required.")
    vpc_id = vpc_id or found[0].vpc_id
    require(all(subnet.vpc_id == vpc_id for subnet in found), f"Subnets specified must belong to the VPC {vpc_id}.")
    return found


def control_plane_subnets(account: Account, ids: list[str], vpc_id: str | None = None) -> list[Any]:
    found = subnets(account, ids, vpc_id)
    for subnet in found:
        if not _hosts_control_planes(subnet.availability_zone_id):
            zones = account.ec2.describe_availability_zones()
            usable = [zone.name for zone in zones if _hosts_control_planes(zone.zone_id)]
            raise EksError(
                f"EKS does not support creating control plane instances in {subnet.availability_zone}, the targeted "
                f"availability zone. Retry cluster creation using subnets in these zones: {', '.join(usable)}.",
                "UnsupportedAvailabilityZoneException",
                validZones=usable,
            )
        require(subnet.available_ip_address_count >= 6, f"Subnet {subnet.id} needs at least 6 free addresses.")
    require(
        len({each.availability_zone for each in found}) > 1, "Subnets specified must be in at least two different AZs."
    )
    return found


def _hosts_control_planes(zone_id: str) -> bool:
    """The IDs of Local and Wavelength Zones have more parts."""
    return bool(re.fullmatch(r"\w+-az\d+", zone_id)) and zone_id not in _ZONES_WITHOUT_CONTROL_PLANES


def security_groups(account: Account, ids: list[str], vpc_id: str) -> None:
    require(len(ids) <= 4, "A control plane takes at most 4 security groups.")
    for each in ids:
        group = account.ec2.get_security_group_from_id(each)
        require(group and group.vpc_id == vpc_id, f"The security group '{each}' is not in the VPC {vpc_id}.")


def endpoint(config: Json) -> Json:
    """The endpoint's settings, with their defaults."""
    public, private = config.get("endpointPublicAccess", True), config.get("endpointPrivateAccess", False)
    require(public or private, "Private and public endpoint access cannot both be false.")
    cidrs = config.get("publicAccessCidrs") or (["0.0.0.0/0"] if public else [])
    require(len(cidrs) <= 40, "publicAccessCidrs takes at most 40 ranges.")
    for cidr in cidrs:
        private_range = ":" not in cidr and any(map(_range(cidr).subnet_of, _PRIVATE))
        require(not private_range, f"The following CIDRs are not allowed in publicAccessCidrs: [{cidr}]")
    return {"endpointPublicAccess": public, "endpointPrivateAccess": private, "publicAccessCidrs": cidrs}


def service_range(account: Account, config: Json, control_plane: list[Any]) -> Json:
    if config.get("ipFamily") == "ipv6":
        require(account.partition != "aws-cn", "IPv6 clusters are not available in China.")
        require(not config.get("serviceIpv4Cidr"), "serviceIpv4Cidr cannot be given for an IPv6 cluster.")
        for subnet in control_plane:
            require(subnet.ipv6_cidr_block_association_set, f"Subnet {subnet.id} has no IPv6 range.")
        return {"ipFamily": "ipv6", "serviceIpv6Cidr": "fd6b:2a7c:91e4::/108"}
    taken = _vpc_ranges(account, control_plane[0].vpc_id)
    default = "172.20.0.0/16" if any(map(_PRIVATE[0].overlaps, taken)) else "10.100.0.0/16"
    cidr = _range(config.get("serviceIpv4Cidr") or default)
    require(12 <= cidr.prefixlen <= 24, "serviceIpv4Cidr must be between /12 and /24.")
    require(any(map(cidr.subnet_of, _PRIVATE)), "serviceIpv4Cidr must be in 10/8, 172.16/12 or 192.168/16.")
    require(not any(map(cidr.overlaps, taken)), "serviceIpv4Cidr overlaps a range of the VPC.")
    return {"ipFamily": "ipv4", "serviceIpv4Cidr": str(cidr)}


def logging(current: Json, change: Json) -> Json:
    setups = [*current.get("clusterLogging", []), *change.get("clusterLogging", [])]
    state = {kind: setup.get("enabled", False) for setup in setups for kind in setup.get("types", [])}
    halves = {on: [kind for kind in LOG_TYPES if state.get(kind, False) == on] for on in (True, False)}
    return {"clusterLogging": [{"types": kinds, "enabled": on} for on, kinds in halves.items() if kinds]}


def encryption(account: Account, configs: list[Json]) -> None:
    for config in configs:
        require(config.get("resources") == ["secrets"], "Only secrets can be encrypted.")
        arn = config.get("provider", {}).get("keyArn", "")
        key = account.key(arn)
        require(key and key.enabled, f"The KMS key {arn} is unknown or not enabled.", INVALID_REQUEST)
        require(key.key_spec == "SYMMETRIC_DEFAULT", f"The KMS key {arn} must be symmetric.")


def support_type(doc: Json, status: str) -> None:
    require(
        status != "EXTENDED_SUPPORT" or doc["upgradePolicy"]["supportType"] == "EXTENDED",
        f"Version {doc['version']} is in extended support, so supportType must be EXTENDED.",
    )


def auto_mode(account: Account, doc: Json) -> None:
    compute = doc.get("computeConfig", {})
    parts = (
        compute,
        doc["kubernetesNetworkConfig"].get("elasticLoadBalancing", {}),
        doc.get("storageConfig", {}).get("blockStorage", {}),
    )
    require(
        len({part.get("enabled", False) for part in parts}) == 1,
        "For EKS Auto Mode, compute, load balancing and block storage must be all enabled or all disabled.",
    )
    if not compute.get("enabled"):
        return
    require(doc["accessConfig"]["authenticationMode"] != "CONFIG_MAP", "EKS Auto Mode needs access entries.")
    roles.service_role(account, doc["roleArn"], "eks.amazonaws.com", "sts:TagSession")
    pools, role = compute.get("nodePools", []), compute.get("nodeRoleArn")
    require(set(pools) <= {"general-purpose", "system"}, "The built-in node pools are general-purpose and system.")
    require(bool(pools) == bool(role), "nodePools and nodeRoleArn must be given together.")
    if role:
        roles.service_role(account, role, "ec2.amazonaws.com")


def remote_networks(account: Account, doc: Json) -> None:
    lists = doc.get("remoteNetworkConfig", {}).values()
    require(all(len(networks) <= 1 for networks in lists), "There can be one remote network of each kind.")
    ranges = [_range(cidr) for networks in lists for network in networks for cidr in network.get("cidrs", [])]
    if not ranges:
        return
    service = valid(doc["kubernetesNetworkConfig"].get("serviceIpv4Cidr"), "Remote networks need an IPv4 cluster.")
    require(doc["accessConfig"]["authenticationMode"] != "CONFIG_MAP", "Remote networks need access entries.")
    require(doc["remoteNetworkConfig"].get("remoteNodeNetworks"), "Remote pod networks need a remote node network.")
    for cidr in ranges:
        require(any(map(cidr.subnet_of, [*_PRIVATE, _SHARED])), f"The remote network {cidr} is not a private range.")
    taken = [*_vpc_ranges(account, doc["resourcesVpcConfig"]["vpcId"]), _range(service)]
    for first, second in combinations([*ranges, *taken], 2):
        require(not first.overlaps(second), f"The remote network {first} overlaps {second}.")


def _vpc_ranges(account: Account, vpc_id: str) -> list[IPv4Network]:
    return [IPv4Network(each["cidr_block"]) for each in account.ec2.get_vpc(vpc_id).cidr_block_association_set]


def _range(cidr: str) -> IPv4Network:
    try:
        network = ip_network(cidr)
    except ValueError as error:
        raise EksError(f"Invalid CIDR: {error}") from error
    return valid(network if isinstance(network, IPv4Network) else None, f"{cidr} is not an IPv4 range.")
