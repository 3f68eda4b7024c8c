"""VPC endpoints: their routes and interfaces, which moto sets only at creation."""

from typing import Any

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.cloud.patches import endpoint_services
from ekspath_sandbox.documents import Json


@handles("ec2", "CreateVpcEndpoint")
def _create(call: Call) -> Json:
    params = call.params
    is_interface = params.setdefault("VpcEndpointType", "Gateway") == "Interface"
    if ".vpce." not in params["ServiceName"]:
        endpoint_services.check(call.region, params["ServiceName"], params["VpcEndpointType"])
    params.setdefault("PrivateDnsEnabled", is_interface)
    _check(call, params["VpcId"], params.get("SubnetIds", []))
    answer = call.proceed()
    endpoint = call.ec2.vpc_end_points[answer["VpcEndpoint"]["VpcEndpointId"]]
    endpoint.ip_address_type = "ipv4"
    endpoint.dns_options = {"DnsRecordIpType": "ipv4" if is_interface else "service-defined"}
    _apply(call, endpoint)
    return {"VpcEndpoint": answer["VpcEndpoint"] | {"NetworkInterfaceIds": endpoint.network_interface_ids}}


@handles("ec2", "ModifyVpcEndpoint")
def _modify(call: Call) -> Json:
    (endpoint,) = call.ec2.describe_vpc_endpoints([call.params["VpcEndpointId"]])
    subnets = {*endpoint.subnet_ids, *call.params.get("AddSubnetIds", [])} - {*call.params.get("RemoveSubnetIds", [])}
    _check(call, endpoint.vpc_id, list(subnets))
    routed = set(endpoint.route_table_ids)
    answer = call.proceed()
    for table in set(endpoint.route_table_ids) - routed:
        call.ec2.create_route(
            table, None, gateway_id=endpoint.id, destination_prefix_list_id=endpoint.destination_prefix_list_id
        )
    for table in routed - set(endpoint.route_table_ids):
        call.ec2.delete_route(table, endpoint.destination_prefix_list_id)
    _apply(call, endpoint)
    return answer


@handles("ec2", "DeleteRouteTable")
def _forget_route_table(call: Call) -> Json:
    answer = call.proceed()
    for endpoint in call.ec2.vpc_end_points.values():
        endpoint.route_table_ids = [each for each in endpoint.route_table_ids if each != call.params["RouteTableId"]]
    return answer


@handles("ec2", "DeleteVpcEndpoints")
def _delete(call: Call) -> Json:
    answer = call.proceed()
    # moto would fail to describe a deleted endpoint once its security groups have gone too.
    for endpoint_id in call.params["VpcEndpointIds"]:
        call.ec2.vpc_end_points.pop(endpoint_id, None)
    return answer


def _check(call: Call, vpc_id: str, subnet_ids: list[str]) -> None:
    vpc = call.ec2.get_vpc(vpc_id)
    if call.params.get("PrivateDnsEnabled") and not (vpc.enable_dns_support and vpc.enable_dns_hostnames):
        raise AwsError(
            "InvalidParameter",
            "Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true "
            f"for {vpc.id}",
        )
    if len({call.ec2.get_subnet(each).availability_zone for each in subnet_ids}) < len(subnet_ids):
        raise AwsError("DuplicateSubnetsInSameZone", "Found another VPC endpoint subnet in the availability zone.")


def _apply(call: Call, endpoint: Any) -> None:
    endpoint.private_dns_enabled = call.params.get("PrivateDnsEnabled", endpoint.private_dns_enabled)
    endpoint.ip_address_type = call.params.get("IpAddressType", endpoint.ip_address_type)
    endpoint.dns_options |= call.params.get("DnsOptions", {})
    for interface_id in endpoint.network_interface_ids:
        del call.ec2.enis[interface_id]
    endpoint.network_interface_ids = [
        call.ec2.create_network_interface(subnet_id, None, group_ids=endpoint.security_group_ids).id
        for subnet_id in endpoint.subnet_ids
    ]
