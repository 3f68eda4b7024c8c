"""The address plan. A subnet's range follows from its zone's ID alone, so adding a zone moves no other subnet."""

from collections.abc import Iterable
from enum import StrEnum
from ipaddress import IPv4Network, IPv6Network

LAST_ZONE_NUMBER = 7
SMALLEST_PLANNED_VPC = 19
RESERVED_ADDRESSES = 5

PRIVATE_BLOCKS = tuple(map(IPv4Network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")))
SHARED_BLOCK = IPv4Network("100.64.0.0/10")

_SERVICE_RANGES = tuple(map(IPv4Network, ("172.20.0.0/16", "10.100.0.0/16", "192.168.0.0/16", "172.30.0.0/16")))


class Tier(StrEnum):
    PRIVATE = "private"
    PUBLIC = "public"
    CONTROL_PLANE = "control-plane"
    PODS = "pods"


def _part(network: IPv4Network, index: int, prefix_length: int) -> IPv4Network:
    return IPv4Network((int(network.network_address) + index * 2 ** (32 - prefix_length), prefix_length))


def _eighth(network: IPv4Network, number: int) -> IPv4Network:
    return _part(network, number - 1, network.prefixlen + 3)


def planned_range(whole: IPv4Network, tier: Tier, zone_number: int) -> IPv4Network | None:
    """The subnet of the zone whose ID ends in this number, or None where the plan has no room for it.

    `whole` is the VPC's range, or the pod range for pods.
    """
    smallest = 25 if tier is Tier.PODS else SMALLEST_PLANNED_VPC
    if not 1 <= zone_number <= LAST_ZONE_NUMBER or whole.prefixlen > smallest:
        return None
    match tier:
        case Tier.PRIVATE | Tier.PODS:
            return _eighth(whole, zone_number)
        case Tier.PUBLIC:
            return _eighth(_eighth(whole, 8), zone_number)
        case Tier.CONTROL_PLANE:
            return _part(_eighth(_eighth(whole, 8), 8), zone_number - 1, 28)


def ipv6_range(vpc: str, tier: Tier, zone_number: int) -> str:
    """A /64 of the VPC's /56. Each tier has sixteen."""
    index = 16 * list(Tier).index(tier) + zone_number
    return str(IPv6Network((int(IPv6Network(vpc).network_address) + (index << 64), 64)))


def service_range(taken: Iterable[IPv4Network]) -> IPv4Network | None:
    ranges = list(taken)
    return next((each for each in _SERVICE_RANGES if not any(map(each.overlaps, ranges))), None)
