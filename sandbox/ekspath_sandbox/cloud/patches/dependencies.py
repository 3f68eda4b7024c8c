"""What EC2 will not delete while it is in use, so that a destroy in the wrong order fails here as it would there."""

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.documents import Json


@handles("ec2", "DeleteSubnet")
def _delete_subnet(call: Call) -> Json:
    subnet_id = call.params["SubnetId"]
    if any(each.subnet.id == subnet_id for each in call.ec2.enis.values()):
        raise AwsError("DependencyViolation", f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")
    return call.proceed()


@handles("ec2", "DeleteSecurityGroup")
def _delete_security_group(call: Call) -> Json:
    group_id = call.params.get("GroupId")
    attached = {group.id for interface in call.ec2.enis.values() for group in interface.group_set}
    referred_to = {
        rule.source_group.get("GroupId")
        for group in call.ec2.describe_security_groups()
        for rule in [*group.ingress_rules, *group.egress_rules]
        if group.id != group_id
    }
    if group_id and group_id in attached | referred_to:
        raise AwsError("DependencyViolation", f"resource {group_id} has a dependent object")
    return call.proceed()


@handles("ec2", "DetachInternetGateway")
def _detach_internet_gateway(call: Call) -> Json:
    vpc_id = call.params["VpcId"]
    if any(each.public_ip and each.subnet.vpc_id == vpc_id for each in call.ec2.enis.values()):
        raise AwsError("DependencyViolation", f"Network {vpc_id} has some mapped public address(es).")
    return call.proceed()


@handles("ec2", "DeleteVpc")
def _delete_vpc(call: Call) -> Json:
    ec2, vpc_id = call.ec2, call.params["VpcId"]
    users = [
        *(each.vpc_id for each in ec2.describe_security_groups() if each.name != "default"),
        *(each.vpc.id for each in ec2.internet_gateways.values() if each.vpc),
        *(each.vpc_id for each in ec2.egress_only_internet_gateways.values()),
        *(each.vpc_id for each in ec2.vpc_end_points.values()),
    ]
    if vpc_id in users:
        raise AwsError("DependencyViolation", f"The vpc '{vpc_id}' has dependencies and cannot be deleted.")
    return call.proceed()
