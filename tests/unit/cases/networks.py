"""Mistakes in the network that the file alone shows: an edit, and all its findings."""

from tests.unit.cases.cluster import HYBRID
from tests.unit.cases.parts import (
    A,
    B,
    C,
    both,
    existing,
    extra,
    network,
    own,
    system,
)

LOCAL_ZONE = "us-east-1-bos-1a"

MISTAKES = {
    "a zone ID that takes no control plane": (
        network(zones=["use1-az2", "use1-az3"]),
        "zone-unsupported network.zones",
    ),
    "no zones": ({"network": None}, "zones-too-few network.zones"),
    "a single zone": (network(zones=[B]), "zones-too-few network.zones"),
    "a single control-plane zone": (network(controlPlaneZones=[A]), "zones-too-few network.controlPlaneZones"),
    "the same zone twice": (network(zones=[B, B]), "zone-repeated network.zones"),
    "a zone name of another region": (network(zones=[A, "eu-central-1b"]), "zone-unknown network.zones"),
    "a zone ID of another region": (network(zones=[A, "usw2-az9"]), "zone-unknown network.zones"),
    "a Wavelength ID with no place in it": (network(zones=[A, "use1-wlz1"]), "value-invalid network.zones.1"),
    "a region in place of a zone": (network(zones=["us-east-1", B]), "value-invalid network.zones.0"),
    "a control plane outside the network": (
        network(zones=[A, B], controlPlaneZones=[A, C]),
        "zone-outside-network network.controlPlaneZones",
    ),
    "a Local Zone with no plan of its own": (
        network(zones=[A, B, LOCAL_ZONE]),
        "range-missing network.subnets",
        "zone-unsupported network.zones",
    ),
    "a Wavelength Zone": (
        both(network(zones=["use1-az1", "use1-az2", "use1-wl1-bos-wlz1"], controlPlaneZones=["use1-az1", "use1-az2"])),
        "group-conflict nodeGroups.system.zones",
        "range-missing network.subnets",
        "zone-wavelength network.zones",
    ),
    "a VPC larger than AWS makes": (network(cidr="10.0.0.0/15"), "range-invalid network.cidr"),
    "a VPC too small for the address plan": (
        network(zones=[A, B], cidr="10.0.0.0/20"),
        *["range-missing network.subnets"] * 2,
    ),
    "a range with host bits": (network(cidr="10.0.0.1/16"), "value-invalid network.cidr"),
    "a pod range in another private block": (network(podCidr="172.16.0.0/16"), "range-invalid network.podCidr"),
    "a pod range inside the VPC": (network(podCidr="10.0.0.0/18"), "range-overlap network.podCidr"),
    "a subnet outside the VPC": (
        network(subnets={A: {"private": "10.1.0.0/20"}}),
        f"range-invalid network.subnets.{A}.private",
    ),
    "two subnets on one range": (
        network(subnets={A: {"private": "10.0.0.0/20", "public": "10.0.1.0/24"}}),
        f"range-overlap network.subnets.{A}.public",
    ),
    "services inside the VPC": (network(serviceCidr="10.0.64.0/18"), "range-overlap network.serviceCidr"),
    "services on a public range": (network(serviceCidr="100.64.0.0/16"), "service-range-invalid network.serviceCidr"),
    "services on a /25": (network(serviceCidr="172.20.0.0/25"), "service-range-invalid network.serviceCidr"),
    "remote nodes on a public range": (
        HYBRID | {"hybridNodes": {"nodeCidrs": "8.8.0.0/16"}},
        "remote-range-invalid hybridNodes",
    ),
    "remote nodes inside the VPC": (
        HYBRID | {"hybridNodes": {"nodeCidrs": "10.0.1.0/24"}},
        "range-overlap hybridNodes.nodeCidrs",
    ),
    "more nodes than addresses": (
        both(network(cidr="10.0.0.0/19"), own(size={"max": 4000})),
        "nodes-do-not-fit nodeGroups.system.size",
    ),
    "two groups that fit only one at a time": (
        both(network(cidr="10.0.0.0/19"), own(size={"max": 2000}), extra(kind="self-managed", size=1500)),
        "nodes-do-not-fit nodeGroups.system.size",
    ),
    "more pods than addresses": (
        both(network(cidr="10.0.0.0/19"), system(size={"max": 200})),
        "pods-may-not-fit nodeGroups.system.size",
    ),
    "NAT without public subnets": (network(publicSubnets=False), "public-subnets-needed network.publicSubnets"),
    "public nodes without addresses": (
        both(network(publicIps=False), system(subnets="public")),
        "public-subnets-needed nodeGroups.system.subnets",
    ),
    "public nodes without public subnets": (
        both(existing(), system(subnets="public", zones=[A])),
        "public-subnets-needed nodeGroups.system.subnets",
    ),
    "IPv6 with what needs IPv4": (
        both(network(ipFamily="ipv6", serviceCidr="172.20.0.0/16", podCidr="100.64.0.0/16"), HYBRID),
        "ipv6-conflict hybridNodes",
        "ipv6-conflict network.podCidr",
        "ipv6-conflict network.serviceCidr",
    ),
    "IPv6 with Windows": (
        both(network(ipFamily="ipv6"), extra(os="windows-2022")),
        "ipv6-conflict nodeGroups.extra.os",
    ),
    "an IPv6 range for an IPv4 endpoint": (
        {"endpoint": {"publicCidrs": ["2001:db8::/32"]}},
        "ipv6-conflict endpoint.publicCidrs.0",
    ),
    "an endpoint's whole name": (
        network(endpoints=["com.amazonaws.us-east-1.sqs"]),
        "endpoint-service-invalid network.endpoints.0",
    ),
    "Route 53 without NAT": (
        both(network(egress="endpoints"), {"identities": {"certs": "cert-manager"}}),
        "no-way-out identities.certs",
    ),
    "a range for an existing VPC": (
        both(existing(), network(cidr="10.1.0.0/16")),
        "network-option-ignored network.cidr",
    ),
    "one existing subnet": (existing(privateSubnets=["subnet-1"]), "subnets-too-few network.existing.privateSubnets"),
    "a subnet that is private and public": (
        existing(publicSubnets=["subnet-1"]),
        "subnet-repeated network.existing.publicSubnets.0",
    ),
    "Auto Mode's pools in the control plane's subnets": (
        both(existing(controlPlaneSubnets=["subnet-4", "subnet-5"]), {"autoMode": True}),
        "auto-mode-subnets autoMode",
    ),
    "an existing VPC without NAT": (both(existing(), network(egress="endpoints")), "endpoints-assumed network.egress"),
}
