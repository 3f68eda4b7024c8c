"""Partitions and zones, as of 2027-01. Sources: botocore's partitions and the EKS user guide's network requirements."""

import re
from dataclasses import dataclass
from enum import StrEnum

# EKS refuses control-plane subnets here. The ban is by ID: names differ from account to account.
ZONES_WITHOUT_CONTROL_PLANE = frozenset({"use1-az3", "usw1-az2", "cac1-az3"})

REGION = re.compile(r"[a-z]{2,4}(-[a-z]+)+-\d+")
ZONE_NAME = re.compile(rf"(?P<region>{REGION.pattern})([a-z]|(?P<edge>-[a-z0-9-]+))")
ZONE_ID = re.compile(r"(?P<region>[a-z]+\d+)(?P<edge>-[a-z0-9-]+)?-(?(edge)(az|wlz)|az)(?P<number>\d+)")

_COMPASS = {"north": "n", "south": "s", "east": "e", "west": "w", "central": "c", "gov": "g"}


@dataclass(frozen=True)
class Partition:
    """A group of regions with its own accounts, ARNs and domain."""

    name: str
    region_prefix: str
    domain: str
    # VPC endpoint services that are named after the partition's domain instead of `com.amazonaws`.
    local_endpoints: frozenset[str] = frozenset()
    local_principals: frozenset[str] = frozenset()

    def principal(self, service: str) -> str:
        return f"{service}.{self.domain if service in self.local_principals else 'amazonaws.com'}"

    def endpoint_service(self, region: str, service: str) -> str:
        domain = self.domain if service in self.local_endpoints else "amazonaws.com"
        return ".".join((*reversed(domain.split(".")), region, service))

    def managed_policy(self, name: str) -> str:
        """The ARN of an AWS-managed policy given by name, with its path if it has one. An ARN stays as it is."""
        return name if name.startswith("arn:") else f"arn:{self.name}:iam::aws:policy/{name}"

    def access_policy(self, name: str) -> str:
        return f"arn:{self.name}:eks::aws:cluster-access-policy/{name}"


_ECR = frozenset({"ecr.api", "ecr.dkr"})
_CHINA_ENDPOINTS = _ECR | {"ec2", "eks", "eks-auth", "sqs", "sts"}
_ISO_ENDPOINTS = _ECR | {"autoscaling", "ec2"}

PARTITIONS = (
    Partition("aws-cn", "cn-", "amazonaws.com.cn", _CHINA_ENDPOINTS, frozenset({"ec2"})),
    Partition("aws-us-gov", "us-gov-", "amazonaws.com"),
    Partition("aws-eusc", "eusc-", "amazonaws.eu"),
    Partition("aws-iso", "us-iso-", "c2s.ic.gov", _ISO_ENDPOINTS, frozenset({"ec2"})),
    Partition("aws-iso-b", "us-isob-", "sc2s.sgov.gov", _ISO_ENDPOINTS, frozenset({"ec2"})),
    Partition("aws-iso-e", "eu-isoe-", "cloud.adc-e.uk"),
    Partition("aws-iso-f", "us-isof-", "csp.hci.ic.gov"),
    Partition("aws", "", "amazonaws.com"),
)


class EksFeature(StrEnum):
    AUTO_MODE = "Auto Mode"
    FARGATE = "Fargate"
    HYBRID_NODES = "hybrid nodes"
    IPV6 = "IPv6 clusters"
    POD_IDENTITY = "Pod Identity"


FEATURES_AS_OF = "2027-01"

# The partitions that lack a feature, by AWS's own word.
LACKING = {
    # The GovCloud user guide's page on EKS.
    EksFeature.FARGATE: {"aws-us-gov"},
    # The EKS user guide's overview of hybrid nodes.
    EksFeature.HYBRID_NODES: {"aws-cn", "aws-us-gov"},
    # botocore's text for `ipFamily`.
    EksFeature.IPV6: {"aws-cn"},
}

# Those for which the evidence is old or indirect.
UNCONFIRMED = {
    # Its managed policies did not exist there in 2024-12, as users of terraform-aws-eks reported.
    EksFeature.AUTO_MODE: {"aws-cn"},
    # botocore lists `eks` endpoints there, and no `eks-auth`.
    EksFeature.POD_IDENTITY: {"aws-iso", "aws-iso-b", "aws-iso-e", "aws-iso-f"},
}


def partition_of(region: str) -> Partition:
    return next(partition for partition in PARTITIONS if region.startswith(partition.region_prefix))


def zone_id_prefix(region: str) -> str | None:
    """`use1` for us-east-1. None for a region whose name does not follow the usual pattern."""
    area, *middle, number = region.split("-")
    short = re.sub("|".join(_COMPASS), lambda word: _COMPASS[word[0]].upper(), "".join(middle))
    return f"{area}{short.lower()}{number}" if short.isupper() else None
