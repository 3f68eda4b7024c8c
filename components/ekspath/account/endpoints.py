"""Look-ups of VPC endpoint services. Where a partition has its own domain, only some are named after it."""

from ekspath.account.facts import Account
from ekspath.account.lookups import Lookups, together
from ekspath.account.offers import region
from ekspath.catalog.endpoints import GATEWAY, IMPLIED
from ekspath.catalog.regions import partition_of
from ekspath.spec.network import Egress, NetworkSpec

_USUAL_PREFIX = "com.amazonaws"


async def endpoint_services(aws: Lookups, account: Account, network: NetworkSpec) -> None:
    here = await region(aws, account)
    partition = partition_of(here)
    prefixes = dict.fromkeys([_USUAL_PREFIX, ".".join(reversed(partition.domain.split(".")))])

    async def one(service: str) -> None:
        kind = "Gateway" if service == GATEWAY else "Interface"
        likely = partition.endpoint_service(here, service)
        for name in dict.fromkeys([likely, *(f"{prefix}.{here}.{service}" for prefix in prefixes)]):
            if answer := await aws.find("ec2/getVpcEndpointService", serviceName=name, serviceType=kind):
                account.endpoint_names[service] = name
                account.endpoint_services[service] = frozenset(answer.get("availabilityZones") or ())
                return
        account.endpoint_services[service] = None

    services = set(network.interface_endpoints)
    if len(prefixes) > 1:
        # The plan picks among the implied ones, and it is made after the look-ups.
        services |= {GATEWAY, *(IMPLIED if network.egress is Egress.ENDPOINTS else ())}
    await together(map(one, sorted(services)))
