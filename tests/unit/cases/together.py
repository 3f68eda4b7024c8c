"""Options that do not go together, and what a region lacks. The forms are those of the other files here."""

from tests.unit.cases.parts import access, both, existing, extra, fargate, network, own, system

PRIVATE_API = {"endpoint": {"publicCidrs": None, "deployerInVpc": True}}
AUTO_MODE = {"nodeGroups": None, "autoMode": True}
AUTO_MODE_PODS = AUTO_MODE | network(podCidr="100.64.0.0/16")
REAL_ACCOUNT = {"account_id": "210987654321"}


def hybrid(count):
    return {"hybridNodes": {"nodeCidrs": [f"10.80.{number}.0/24" for number in range(count)]}}


def in_region(region, partition):
    admins = access(admins=[f"arn:{partition}:iam::123456789012:role/platform-admin"])
    return both(network(zones=[f"{region}a", f"{region}b"]), admins, PRIVATE_API)


def public(*cidrs):
    admins = access(admins=["arn:aws:iam::210987654321:role/platform-admin"])
    return both({"endpoint": {"publicCidrs": list(cidrs)}}, admins)


MISTAKES = {
    "every zone avoided": (
        {"network": {"avoidZones": ["us-east-1a", "us-east-1b", "us-east-1c"]}},
        "zones-all-avoided network.avoidZones",
    ),
    "an avoided zone that the network lacks": (
        {"network": {"avoidZones": ["us-east-1d"]}},
        "zone-outside-network network.avoidZones",
    ),
    "the only NAT gateway in an avoided zone": (
        {"network": {"avoidZones": ["us-east-1a"], "egress": "single-nat"}},
        "zone-still-used network.avoidZones",
    ),
    "more nodes unavailable than the group has": (
        system(rollout={"maxUnavailable": 5}),
        "group-conflict @.rollout.maxUnavailable",
    ),
    "a larger on-demand base than the group": (
        own(capacity="spot", spot={"onDemandBase": 5}),
        "group-conflict @.spot.onDemandBase",
    ),
    "hybrid nodes with a public endpoint": (hybrid(1), "hybrid-public-endpoint hybridNodes"),
    "pod subnets with neither the CNI nor Auto Mode": (
        both(fargate("*"), network(podCidr="100.64.0.0/16"), {"nodeGroups": None, "addons": {"vpc-cni": False}}),
        "cni-missing network.podCidr",
    ),
    "16 remote networks": (both(hybrid(16), PRIVATE_API), "remote-range-invalid hybridNodes.nodeCidrs"),
    "a waiver with no reason": (
        {"waivers": {"feature-unavailable": True}},
        "value-invalid waivers.feature-unavailable",
    ),
    "a waiver of no code": ({"waivers": {"no-such": "Agreed."}}, "code-unknown waivers.no-such"),
    "a waiver of an error that would fail anyway": (
        both(system(size={"min": 9}), {"waivers": {"size-invalid": "Agreed."}}),
        "error-not-silenced waivers.size-invalid",
        "size-invalid @.size",
    ),
}

ACCEPTED = {
    "pod subnets with Auto Mode": AUTO_MODE_PODS,
    "an existing VPC's pod subnets with Auto Mode": both(AUTO_MODE, existing(podSubnets=["subnet-11", "subnet-12"])),
    "all of a group's nodes unavailable at once": system(rollout={"maxUnavailable": 4}),
    "an on-demand base as large as the group": own(capacity="spot", spot={"onDemandBase": 4}),
    "a percentage of a small group": extra(rollout={"maxUnavailablePercent": 50}),
    "15 remote networks with a private endpoint": both(hybrid(15), PRIVATE_API),
}

NEW_STACK = {
    "placeholder ranges in a real account": (
        public("8.8.8.0/24", "203.0.113.0/24", "198.51.100.7/32", "192.0.2.0/25", "203.0.0.0/16"),
        REAL_ACCOUNT,
        *(f"public-range-example endpoint.publicCidrs.{index}" for index in (1, 2, 3)),
    ),
    "IPv6 placeholder ranges in a real account": (
        both(public("2001:db8:1::/48", "3fff:1::/32", "2600:1f18::/48"), network(ipFamily="ipv6")),
        REAL_ACCOUNT,
        *(f"public-range-example endpoint.publicCidrs.{index}" for index in (0, 1)),
    ),
}

GOV, CHINA, SECRET = ("us-gov-west-1", "aws-us-gov"), ("cn-north-1", "aws-cn"), ("us-iso-east-1", "aws-iso")

BY_REGION = {
    "Fargate in GovCloud": (GOV, fargate("jobs"), "feature-unavailable fargateProfiles"),
    "hybrid nodes in GovCloud": (GOV, hybrid(1), "feature-unavailable hybridNodes"),
    "Auto Mode and IPv6 in GovCloud": (GOV, both({"autoMode": True}, network(ipFamily="ipv6"))),
    "hybrid nodes in China": (CHINA, hybrid(1), "feature-unavailable hybridNodes"),
    "IPv6 in China": (CHINA, network(ipFamily="ipv6"), "feature-unavailable network.ipFamily"),
    "Fargate in China": (CHINA, fargate("jobs")),
    "Auto Mode in China": (CHINA, {"autoMode": True}, "feature-unconfirmed autoMode"),
    "Pod Identity in an isolated region": (SECRET, {}, "feature-unconfirmed addons.eks-pod-identity-agent"),
    "IRSA in an isolated region": (SECRET, {"addons": {"eks-pod-identity-agent": False}}),
}
