"""Whether an instance can reach the API server and the AWS services that it needs. Network ACLs are not simulated."""

from ipaddress import ip_address, ip_network
from typing import Any

from ekspath_sandbox.documents import Json
from ekspath_sandbox.nodes.errors import need
from ekspath_sandbox.state.account import Account
from ekspath_sandbox.state.model import Cluster, Launch

_ANYWHERE = "0.0.0.0/0"


def is_public(account: Account, subnet: Any) -> bool:
    route = _default_route(account, subnet)
    return bool(route and route.gateway and route.gateway.id.startswith("igw-"))


def check(cluster: Cluster, launch: Launch) -> None:
    account, subnet = cluster.account, launch.subnet
    vpc = account.ec2.get_vpc(subnet.vpc_id)
    need(vpc.id == cluster.vpc["vpcId"], "network", f"{subnet.id} is not in the cluster's VPC")
    need(vpc.enable_dns_support and vpc.enable_dns_hostnames, "network", "the VPC needs DNS support and DNS hostnames")
    need(
        not cluster.is_ipv6 or subnet.assign_ipv6_address_on_creation,
        "network",
        f"{subnet.id} does not assign IPv6 addresses",
    )
    need(
        any(_covers_https(rule) for group in _security_groups(cluster, launch) for rule in group.egress_rules),
        "security-group",
        "no security group lets HTTPS out",
    )
    need_services(cluster, launch, "ec2", "ecr.api", "ecr.dkr", "s3")
    if cluster.vpc["endpointPrivateAccess"]:
        groups = [cluster.vpc["clusterSecurityGroupId"], *cluster.vpc["securityGroupIds"]]
        need(
            _admit(cluster, groups, launch), "security-group", "the control plane's groups do not admit it on port 443"
        )
        return
    source = _way_out(account, launch)
    need(source, "network", "it has no way to the internet, and the private endpoint is off")
    need(
        any(cidr == _ANYWHERE or _within(source, cidr) for cidr in cluster.vpc["publicAccessCidrs"]),
        "network",
        "publicAccessCidrs does not include its public address, and the private endpoint is off",
    )


def need_services(cluster: Cluster, launch: Launch, *services: str) -> None:
    """An endpoint with private DNS takes the service's name, so then a way out is of no use."""
    way_out = _way_out(cluster.account, launch)
    table = _route_table(cluster.account, launch.subnet)
    for service in services:
        endpoints = [
            endpoint
            for endpoint in cluster.account.ec2.vpc_end_points.values()
            if (endpoint.vpc_id, endpoint.state) == (launch.subnet.vpc_id, "available")
            and endpoint.service_name.endswith(f"{cluster.account.region}.{service}")
        ]
        if named := next((endpoint for endpoint in endpoints if endpoint.private_dns_enabled), None):
            need(
                named.subnet_ids and _admit(cluster, named.security_group_ids, launch),
                "security-group",
                f"the VPC endpoint for {service} does not admit it on port 443",
            )
        else:
            need(
                way_out or any(table.id in (endpoint.route_table_ids or ()) for endpoint in endpoints),
                "network",
                f"{launch.subnet.id} has no way out to {service}: no NAT, public address or VPC endpoint",
            )


def _way_out(account: Account, launch: Launch) -> str | None:
    """The address that it has on the internet: `unknown` if that cannot be told, and None if it has none."""
    if is_public(account, launch.subnet):
        first: Json = next(iter(launch.template.get("NetworkInterfaces", [])), {})
        return "unknown" if first.get("AssociatePublicIpAddress", launch.subnet.map_public_ip_on_launch) else None
    route = _default_route(account, launch.subnet)
    if not route:
        return None
    if not route.nat_gateway:
        # A transit gateway, a firewall or an appliance leads to a network that is not ours to judge.
        return "unknown"
    nat = account.invoke("ec2", "DescribeNatGateways", NatGatewayIds=[route.nat_gateway.id])["NatGateways"][0]
    home = account.subnet(nat["SubnetId"])
    if nat["State"] != "available" or nat["ConnectivityType"] != "public" or not is_public(account, home):
        return None
    return str(nat["NatGatewayAddresses"][0].get("PublicIp", "unknown"))


def _route_table(account: Account, subnet: Any) -> Any:
    tables = [table for table in account.ec2.route_tables.values() if table.vpc_id == subnet.vpc_id]
    own = (table for table in tables if any(each.get("SubnetId") == subnet.id for each in table.associations))
    return next(own, None) or next(table for table in tables if table.main_association_id)


def _default_route(account: Account, subnet: Any) -> Any:
    return next(
        (each for each in _route_table(account, subnet).routes if each.destination_cidr_block == _ANYWHERE), None
    )


def _security_groups(cluster: Cluster, launch: Launch) -> list[Any]:
    return _groups(cluster, [group.id for group in launch.instance.nics[0].group_set])


def _groups(cluster: Cluster, ids: list[str]) -> list[Any]:
    ec2 = cluster.account.ec2
    groups = map(ec2.get_security_group_from_id, ids) if ids else [ec2.get_default_security_group(cluster.vpc["vpcId"])]
    return list(filter(None, groups))


def _admit(cluster: Cluster, ids: list[str], launch: Launch) -> bool:
    own = {group.id for group in _security_groups(cluster, launch)}
    address = launch.instance.private_ip
    return any(
        _covers_https(rule)
        and (rule.source_group.get("GroupId") in own or _within(address, rule.ip_range.get("CidrIp")))
        for group in _groups(cluster, ids)
        for rule in group.ingress_rules
    )


def _covers_https(rule: Any) -> bool:
    return bool(rule.ip_protocol == "-1" or (rule.ip_protocol == "tcp" and rule.from_port <= 443 <= rule.to_port))


def _within(address: str | None, cidr: str | None) -> bool:
    return bool(cidr and address and address != "unknown" and ip_address(address) in ip_network(cidr, strict=False))
