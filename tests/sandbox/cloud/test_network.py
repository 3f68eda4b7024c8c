"""Zones, subnets, gateways, endpoints and security groups."""

from ipaddress import ip_network

import pytest
from botocore.exceptions import ClientError

S3 = "com.amazonaws.us-east-1.s3"
STS = "com.amazonaws.us-east-1.sts"


def where(**filters):
    return [{"Name": name.replace("_", "-"), "Values": [value]} for name, value in filters.items()]


def route_table(aws, vpc):
    return aws.ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]


def nat_gateway(aws, subnet, **options):
    address = aws.ec2.allocate_address()["AllocationId"]
    return aws.ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address, **options)["NatGateway"]["NatGatewayId"]


def internet_gateway(aws):
    return aws.ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]


def rule(aws, group, **permission):
    created = aws.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[{"IpProtocol": "-1"} | permission])
    return created["SecurityGroupRules"][0]["SecurityGroupRuleId"]


def describe_rule(aws, rule_id):
    return aws.ec2.describe_security_group_rules(SecurityGroupRuleIds=[rule_id])["SecurityGroupRules"][0]


@pytest.mark.parametrize("region", ["us-gov-west-1", "cn-north-1"])
def test_the_other_partitions_offer_instance_types_in_three_zones(aws, region):
    offerings = aws.client("ec2", region).describe_instance_type_offerings(
        LocationType="availability-zone-id", Filters=where(instance_type="m7i.large")
    )
    with aws.gap():
        assert len(offerings["InstanceTypeOfferings"]) == 3


def test_a_local_zone_is_listed_once_it_is_opted_in_to_and_can_be_filtered_out(aws):
    ec2 = aws.client("ec2", "us-west-2")
    with aws.gap():
        ec2.modify_availability_zone_group(GroupName="us-west-2-lax-1", OptInStatus="opted-in")
        assert ec2.describe_availability_zones()["AvailabilityZones"][-1]["ZoneType"] == "local-zone"
        usual = ec2.describe_availability_zones(Filters=where(opt_in_status="opt-in-not-required"))
        assert [zone["ZoneName"][-2:] for zone in usual["AvailabilityZones"]] == ["2a", "2b", "2c", "2d"]


def test_a_subnet_placed_by_zone_id_is_private(aws):
    subnet = aws.ec2.create_subnet(VpcId=aws.vpc(), CidrBlock="10.0.0.0/24", AvailabilityZoneId="use1-az3")["Subnet"]
    with aws.gap():
        assert (subnet["AvailabilityZone"], subnet["MapPublicIpOnLaunch"]) == ("us-east-1e", False)


def test_a_subnets_arn_is_in_its_partition(aws):
    (subnet, *_) = aws.client("ec2", "cn-north-1").describe_subnets()["Subnets"]
    with aws.gap():
        assert subnet["SubnetArn"].startswith("arn:aws-cn:")


@pytest.mark.parametrize(
    "wrong", [{"AvailabilityZone": "us-west-2a"}, {"CidrBlock": "10.0.0.0/29"}, {"Ipv6CidrBlock": "2001:db8::/64"}]
)
def test_an_impossible_subnet_is_refused(aws, wrong):
    vpc = aws.vpc()
    with aws.gap(), pytest.raises(ClientError, match="is invalid"):
        aws.subnet(vpc, **wrong)


def test_an_ipv6_subnet_is_found_by_its_association(aws):
    vpc = aws.ec2.create_vpc(CidrBlock="10.0.0.0/16", AmazonProvidedIpv6CidrBlock=True)["Vpc"]
    cidr = str(next(ip_network(vpc["Ipv6CidrBlockAssociationSet"][0]["Ipv6CidrBlock"]).subnets(new_prefix=64)))
    subnet = aws.subnet(vpc["VpcId"], Ipv6CidrBlock=cidr)
    with aws.gap():
        (association,) = aws.ec2.describe_subnets(SubnetIds=[subnet])["Subnets"][0]["Ipv6CidrBlockAssociationSet"]
        assert association["Ipv6CidrBlockState"]["State"] == "associated"
        by_id = [{"Name": "ipv6-cidr-block-association.association-id", "Values": [association["AssociationId"]]}]
        assert [each["SubnetId"] for each in aws.ec2.describe_subnets(Filters=by_id)["Subnets"]] == [subnet]


def test_dns64_reads_back(aws):
    subnet = aws.subnet()
    aws.ec2.modify_subnet_attribute(SubnetId=subnet, EnableDns64={"Value": True})
    with aws.gap():
        assert aws.ec2.describe_subnets(SubnetIds=[subnet])["Subnets"][0]["EnableDns64"] is True


def test_nat_gateways_are_filtered_by_tag(aws):
    subnet, name = aws.subnet(), aws.name()
    nat_gateway(aws, subnet)
    tagged = nat_gateway(
        aws, subnet, TagSpecifications=[{"ResourceType": "natgateway", "Tags": [{"Key": name, "Value": "1"}]}]
    )
    with aws.gap():
        found = aws.ec2.describe_nat_gateways(Filter=where(tag_key=name))["NatGateways"]
        assert [each["NatGatewayId"] for each in found] == [tagged]


def test_a_nat_gateway_holds_its_subnet_and_the_internet_gateway_until_it_is_deleted(aws):
    vpc, internet = aws.vpc(), internet_gateway(aws)
    aws.ec2.attach_internet_gateway(InternetGatewayId=internet, VpcId=vpc)
    subnet = aws.subnet(vpc)
    gateway = nat_gateway(aws, subnet)
    with aws.gap():
        with pytest.raises(ClientError, match="DependencyViolation"):
            aws.ec2.delete_subnet(SubnetId=subnet)
        with pytest.raises(ClientError, match="mapped public address"):
            aws.ec2.detach_internet_gateway(InternetGatewayId=internet, VpcId=vpc)
        aws.ec2.delete_nat_gateway(NatGatewayId=gateway)
        aws.ec2.delete_subnet(SubnetId=subnet)
        aws.ec2.detach_internet_gateway(InternetGatewayId=internet, VpcId=vpc)


def test_a_route_needs_a_gateway_that_is_attached(aws):
    table, gateway = route_table(aws, aws.vpc()), internet_gateway(aws)
    with aws.gap(), pytest.raises(ClientError, match="different networks"):
        aws.ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway)


def test_a_vpc_with_a_security_group_cannot_be_deleted(aws):
    vpc = aws.vpc()
    aws.security_group(vpc)
    with aws.gap(), pytest.raises(ClientError, match="DependencyViolation"):
        aws.ec2.delete_vpc(VpcId=vpc)


def test_a_group_that_another_refers_to_cannot_be_deleted(aws):
    vpc = aws.vpc()
    source = aws.security_group(vpc)
    rule(aws, aws.security_group(vpc), UserIdGroupPairs=[{"GroupId": source}])
    with aws.gap(), pytest.raises(ClientError, match="DependencyViolation"):
        aws.ec2.delete_security_group(GroupId=source)


def test_a_group_to_group_rule_keeps_its_description(aws):
    group = aws.security_group(aws.vpc())
    rule_id = rule(aws, group, UserIdGroupPairs=[{"GroupId": group, "Description": "peers"}])
    with aws.gap():
        assert describe_rule(aws, rule_id)["Description"] == "peers"


def test_a_rule_for_all_protocols_can_be_edited(aws):
    group = aws.security_group(aws.vpc())
    rule_id = rule(aws, group, Ipv6Ranges=[{"CidrIpv6": "::/0", "Description": "everyone"}])
    change = {"SecurityGroupRuleId": rule_id, "SecurityGroupRule": {"IpProtocol": "-1", "CidrIpv6": "2001:db8::/32"}}
    with aws.gap():
        aws.ec2.modify_security_group_rules(GroupId=group, SecurityGroupRules=[change])
        edited = describe_rule(aws, rule_id)
        assert (edited["CidrIpv6"], edited.get("Description")) == ("2001:db8::/32", None)


def test_a_gateway_endpoint_routes_a_table_that_it_gains_and_can_then_be_deleted(aws):
    vpc = aws.vpc()
    table = route_table(aws, vpc)
    created = aws.ec2.create_vpc_endpoint(VpcId=vpc, ServiceName=S3, VpcEndpointType="Gateway")
    endpoint = created["VpcEndpoint"]["VpcEndpointId"]
    aws.ec2.modify_vpc_endpoint(VpcEndpointId=endpoint, AddRouteTableIds=[table])

    def targets():
        routes = aws.ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"][0]["Routes"]
        return [route["GatewayId"] for route in routes]

    with aws.gap():
        assert targets() == ["local", endpoint]
        aws.ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint])
        assert targets() == ["local"]


def test_an_endpoint_needs_a_service_that_exists(aws):
    vpc = aws.vpc()
    with aws.gap(), pytest.raises(ClientError, match="InvalidServiceName"):
        aws.ec2.create_vpc_endpoint(VpcId=vpc, ServiceName="com.amazonaws.us-east-1.secretmanager")


def test_private_dns_on_an_endpoint_needs_dns_hostnames(aws):
    vpc = aws.vpc()
    with aws.gap(), pytest.raises(ClientError, match="enableDnsHostnames"):
        aws.ec2.create_vpc_endpoint(VpcId=vpc, ServiceName=STS, VpcEndpointType="Interface", PrivateDnsEnabled=True)


def test_an_interface_endpoint_follows_its_subnets(aws):
    vpc = aws.vpc()
    first, second = aws.subnet(vpc, "a"), aws.subnet(vpc, "b")
    endpoint = aws.ec2.create_vpc_endpoint(
        VpcId=vpc, ServiceName=STS, VpcEndpointType="Interface", PrivateDnsEnabled=False, SubnetIds=[first]
    )["VpcEndpoint"]["VpcEndpointId"]
    aws.ec2.modify_vpc_endpoint(VpcEndpointId=endpoint, AddSubnetIds=[second], RemoveSubnetIds=[first])
    interfaces = aws.ec2.describe_network_interfaces(Filters=where(vpc_id=vpc))["NetworkInterfaces"]
    with aws.gap():
        assert [each["SubnetId"] for each in interfaces] == [second]


def test_a_flow_log_finds_its_log_group_by_arn(aws):
    name = aws.name()
    aws.logs.create_log_group(logGroupName=name)
    ids = aws.ec2.create_flow_logs(
        ResourceIds=[aws.vpc()],
        ResourceType="VPC",
        TrafficType="ALL",
        LogDestination=f"arn:aws:logs:us-east-1:123456789012:log-group:{name}",
        DeliverLogsPermissionArn="arn:aws:iam::123456789012:role/flow-logs",
    )["FlowLogIds"]
    (flow_log,) = aws.ec2.describe_flow_logs(FlowLogIds=ids)["FlowLogs"]
    with aws.gap():
        assert (flow_log["DeliverLogsStatus"], flow_log["LogGroupName"]) == ("SUCCESS", name)


@pytest.mark.parametrize(
    ("region", "prefix"),
    [
        ("us-gov-west-1", "com.amazonaws"),
        ("cn-northwest-1", "cn.com.amazonaws"),
        ("us-iso-east-1", "gov.ic.c2s"),
        ("us-isob-east-1", "gov.sgov.sc2s"),
        ("eu-isoe-west-1", "uk.adc-e.cloud"),
        ("us-isof-south-1", "gov.ic.hci.csp"),
    ],
)
def test_only_some_endpoint_services_have_their_partitions_prefix(patched, region, prefix):
    wanted = [{"Name": "service-name", "Values": [f"*.{region}.ecr.api", f"*.{region}.logs"]}]
    answer = patched.client("ec2", region).describe_vpc_endpoint_services(Filters=wanted)
    assert set(answer["ServiceNames"]) == {f"{prefix}.{region}.ecr.api", f"com.amazonaws.{region}.logs"}
    assert [len(each["AvailabilityZones"]) for each in answer["ServiceDetails"]] == [3, 3]


def test_s3_in_china_has_one_name_as_a_gateway_and_another_as_an_interface(patched):
    ec2 = patched.client("ec2", "cn-north-1")
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    ec2.create_vpc_endpoint(VpcId=vpc, ServiceName="com.amazonaws.cn-north-1.s3")
    with pytest.raises(ClientError, match="does not match available service types"):
        ec2.create_vpc_endpoint(VpcId=vpc, ServiceName="cn.com.amazonaws.cn-north-1.s3")


def test_a_terminated_instance_frees_its_subnet(aws):
    subnet = aws.subnet()
    own = aws.ec2.create_network_interface(SubnetId=subnet)["NetworkInterface"]["NetworkInterfaceId"]
    for place in ({"SubnetId": subnet}, {"NetworkInterfaces": [{"DeviceIndex": 0, "NetworkInterfaceId": own}]}):
        (instance,) = aws.ec2.run_instances(ImageId=aws.image, MinCount=1, MaxCount=1, **place)["Instances"]
        aws.ec2.terminate_instances(InstanceIds=[instance["InstanceId"]])
    left = aws.ec2.describe_network_interfaces(Filters=[{"Name": "subnet-id", "Values": [subnet]}])["NetworkInterfaces"]
    with aws.gap():
        assert [(each["NetworkInterfaceId"], each["Status"]) for each in left] == [(own, "available")]
        aws.ec2.delete_network_interface(NetworkInterfaceId=own)
        aws.ec2.delete_subnet(SubnetId=subnet)
