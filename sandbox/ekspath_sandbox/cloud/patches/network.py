"""Subnets, NAT gateways, routes and flow logs."""

from ipaddress import ip_network
from threading import Timer
from typing import Any

from moto.ec2.models.subnets import Subnet
from moto.ec2.utils import generic_filter

from ekspath_sandbox.cloud import pace
from ekspath_sandbox.cloud.calls import LOCK, AwsError, Call, handles, invoke
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.documents import Json

_IPV6_FILTERS = {
    "ipv6-cidr-block-association.association-id": "AssociationId",
    "ipv6-cidr-block-association.ipv6-cidr-block": "Ipv6CidrBlock",
}


def _ipv6_ranges(subnet: Any) -> list[Json]:
    return [
        {
            "AssociationId": each["associationId"],
            "Ipv6CidrBlock": each["ipv6CidrBlock"],
            "Ipv6CidrBlockState": {"State": "associated"},
        }
        for each in subnet.ipv6_cidr_block_associations.values()
        if each["ipv6CidrBlockState"]["State"] == "associated"
    ]


def _subnet_arn(subnet: Any) -> str:
    return f"arn:{subnet.ec2_backend.partition}:ec2:{subnet.ec2_backend.region_name}:{ACCOUNT}:subnet/{subnet.id}"


setattr(Subnet, "ipv6_cidr_block_association_set", property(_ipv6_ranges))  # noqa: B010
setattr(Subnet, "arn", property(_subnet_arn))  # noqa: B010


@handles("ec2", "CreateSubnet")
def _create_subnet(call: Call) -> Json:
    params = call.params
    if wanted := params.pop("AvailabilityZoneId", None) or params.get("AvailabilityZone"):
        # Given an ID, moto would file the subnet under no zone; given a name, it accepts that of any region.
        names = [each.name for each in call.ec2.describe_availability_zones() if wanted in (each.name, each.zone_id)]
        if not names:
            raise AwsError("InvalidParameterValue", f"Value ({wanted}) for parameter availabilityZone is invalid.")
        params["AvailabilityZone"] = names[0]
    if "CidrBlock" in params and not 16 <= int(params["CidrBlock"].rpartition("/")[2]) <= 28:
        raise AwsError("InvalidSubnet.Range", f"The CIDR '{params['CidrBlock']}' is invalid.")
    if "Ipv6CidrBlock" in params:
        _check_ipv6_range(call, params["Ipv6CidrBlock"])
    answer = call.proceed()
    # moto takes the first subnet of a zone for that zone's default one.
    subnet = call.ec2.get_subnet(answer["Subnet"]["SubnetId"])
    subnet.default_for_az = subnet.map_public_ip_on_launch = False
    return {"Subnet": answer["Subnet"] | {"DefaultForAz": False, "MapPublicIpOnLaunch": False}}


def _check_ipv6_range(call: Call, cidr: str) -> None:
    wanted: Any = ip_network(cidr, strict=False)
    vpc = call.ec2.get_vpc(call.params["VpcId"])
    if not any(wanted.subnet_of(ip_network(each["cidr_block"])) for each in vpc.get_cidr_block_association_set(True)):
        raise AwsError("InvalidSubnet.Range", f"The IPv6 CIDR '{cidr}' is invalid.")
    taken = [each for subnet in call.ec2.describe_subnets(filters={"vpc-id": vpc.id}) for each in _ipv6_ranges(subnet)]
    if any(wanted.overlaps(ip_network(each["Ipv6CidrBlock"])) for each in taken):
        raise AwsError("InvalidSubnet.Conflict", f"The IPv6 CIDR '{cidr}' conflicts with another subnet")


@handles("ec2", "DescribeSubnets")
def _filter_by_ipv6_range(call: Call) -> Json:
    filters = call.params.get("Filters", [])
    call.params["Filters"] = [each for each in filters if each["Name"] not in _IPV6_FILTERS]
    subnets = call.proceed()["Subnets"]
    for each in filters:
        if key := _IPV6_FILTERS.get(each["Name"]):
            subnets = [
                it for it in subnets if any(at[key] in each["Values"] for at in it["Ipv6CidrBlockAssociationSet"])
            ]
    return {"Subnets": subnets}


@handles("ec2", "ModifySubnetAttribute")
def _modify_subnet(call: Call) -> Json:
    subnet, params = call.ec2.get_subnet(call.params["SubnetId"]), call.params
    names = subnet.private_dns_name_options_on_launch
    if "EnableDns64" in params:
        subnet.enable_dns64 = params["EnableDns64"]["Value"]
    if "EnableResourceNameDnsAAAARecordOnLaunch" in params:
        names["EnableResourceNameDnsAAAARecord"] = params["EnableResourceNameDnsAAAARecordOnLaunch"]["Value"]
    names["HostnameType"] = params.get("PrivateDnsHostnameTypeOnLaunch", names["HostnameType"])
    return call.proceed()


@handles("ec2", "CreateNatGateway")
def _create_nat_gateway(call: Call) -> Json:
    call.params.setdefault("ConnectivityType", "public")
    answer = call.proceed()["NatGateway"]
    gateway = call.ec2.nat_gateways[answer["NatGatewayId"]]
    gateway.availability_mode = "zonal"
    gateway.address_set[0].update(isPrimary=True, status="succeeded")
    if delay := pace.seconds("nat"):
        gateway.state = "pending"
        Timer(delay, _finish_nat_gateway, [gateway]).start()
    return {"NatGateway": answer | {"State": gateway.state}}


def _finish_nat_gateway(gateway: Any) -> None:
    with LOCK:
        if gateway.state == "pending":
            gateway.state = "available"


@handles("ec2", "DescribeNatGateways")
def _describe_nat_gateways(call: Call) -> Json:
    for gateway_id in call.params.get("NatGatewayIds", []):
        _nat_gateway(call, gateway_id)
    by_tag = {each["Name"]: each["Values"] for each in call.params.get("Filter", []) if each["Name"].startswith("tag")}
    tagged = {each.id for each in generic_filter(by_tag, call.ec2.nat_gateways.values())}
    return {"NatGateways": [each for each in call.proceed()["NatGateways"] if each["NatGatewayId"] in tagged]}


@handles("ec2", "DeleteNatGateway")
def _delete_nat_gateway(call: Call) -> Json:
    interface = _nat_gateway(call, call.params["NatGatewayId"])._eni
    for address in call.ec2.addresses:
        if address.eni is interface:
            call.ec2.disassociate_address(address=address.public_ip)
    call.ec2.enis.pop(interface.id, None)
    return call.proceed()


@handles("ec2", "CreateRoute", "ReplaceRoute")
def _check_route_target(call: Call) -> Json:
    if "NatGatewayId" in call.params and call.params["NatGatewayId"] not in call.ec2.nat_gateways:
        raise AwsError(
            "InvalidNatGatewayID.NotFound", f"The NAT gateway '{call.params['NatGatewayId']}' does not exist"
        )
    if call.params.get("GatewayId", "").startswith("igw-"):
        gateway = call.ec2.get_internet_gateway(call.params["GatewayId"])
        table = call.ec2.get_route_table(call.params["RouteTableId"])
        if gateway.vpc is None or gateway.vpc.id != table.vpc_id:
            message = f"route table {table.id} and network gateway {gateway.id} belong to different networks"
            raise AwsError("InvalidParameterValue", message)
    return call.proceed()


def _nat_gateway(call: Call, gateway_id: str) -> Any:
    if gateway_id not in call.ec2.nat_gateways:
        raise AwsError("NatGatewayNotFound", f"NAT gateway {gateway_id} was not found")
    return call.ec2.nat_gateways[gateway_id]


@handles("ec2", "CreateFlowLogs")
def _find_log_group_by_arn(call: Call) -> Json:
    answer = call.proceed()
    _, is_log_group, name = call.params.get("LogDestination", "").removesuffix(":*").partition(":log-group:")
    if is_log_group:
        groups = invoke("logs", "DescribeLogGroups", call.region, logGroupNamePrefix=name)["logGroups"]
        for flow_log in map(call.ec2.flow_logs.get, answer["FlowLogIds"]):
            flow_log.log_group_name = name
            if any(each["logGroupName"] == name for each in groups):
                flow_log.deliver_logs_status, flow_log.deliver_logs_error_message = "SUCCESS", None
    return answer
