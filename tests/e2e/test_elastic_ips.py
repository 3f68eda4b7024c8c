"""The real provider's look-ups tell a load balancer's addresses from those that count towards the quota."""

from tests.e2e.day_two import TWO_ZONES, Deployment, findings
from tests.stacks import patched


def test_a_load_balancers_addresses_leave_room_for_nat(project):
    ec2 = project.sandbox.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.9.0.0/24")["Subnet"]["SubnetId"]
    for description in ("ELB app/shop/1", "ELB app/shop/1", "a bastion", "a bastion", "a bastion"):
        interface = ec2.create_network_interface(SubnetId=subnet, Description=description)["NetworkInterface"]
        address = ec2.allocate_address(Domain="vpc")["AllocationId"]
        ec2.associate_address(AllocationId=address, NetworkInterfaceId=interface["NetworkInterfaceId"])
    deployment = Deployment(project, patched())

    assert "3 of 5 are in use" in deployment.refused()["quota-exceeded", "network.egress"]
    assert findings(deployment.preview({"network": TWO_ZONES})) == {}
