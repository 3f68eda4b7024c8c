"""How many Elastic IPs count towards the quota."""

from ekspath.account.lookups import Lookups, where

# EC2 lists the public addresses that these services manage among the Elastic IPs, but the quota leaves them out.
_MANAGED_INTERFACES = ("ELB *", "RDSNetworkInterface")
_FILTER_VALUES = 200


async def elastic_ips_in_use(aws: Lookups) -> int:
    """The provider does not say who manages an address, so this goes by its network interface.

    That also leaves out a team's own address on a Network Load Balancer. Too low a count refuses no stack wrongly.
    """
    addresses = set((await aws.get("ec2/getEips")).get("allocationIds") or ())
    managed = addresses and await aws.find("ec2/getNetworkInterfaces", filters=where(description=_MANAGED_INTERFACES))
    interfaces = (managed or {}).get("ids") or []
    for start in range(0, len(interfaces), _FILTER_VALUES):
        filters = where(**{"network-interface-id": interfaces[start : start + _FILTER_VALUES]})
        addresses -= set((await aws.get("ec2/getEips", filters=filters)).get("allocationIds") or ())
    return len(addresses)
