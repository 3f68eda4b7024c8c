"""The services that a VPC endpoint can lead to, under the names that they have in each partition."""

import hashlib
from functools import cache

import botocore.session
from moto.ec2.models.vpcs import AWS_ENDPOINT_SERVICES, IMPLEMENTED_ENDPOINT_SERVICES
from moto.utilities.utils import get_partition

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.cloud.patches.zones import filtered
from ekspath_sandbox.documents import Json

_OTHER_SERVICES = ("ec2messages", "ecr.api", "ecr.dkr", "elasticloadbalancing", "monitoring", "ssmmessages")
_GATEWAYS = ("dynamodb", "s3")
_REGISTRY = {"ecr.api", "ecr.dkr"}
_IN_CHINA = _REGISTRY | {
    *("application-autoscaling", "athena", "autoscaling", "backup", "batch", "cloudformation", "ebs", "ec2", "eks"),
    *(
        "eks-auth",
        "elasticache",
        "elasticfilesystem",
        "execute-api",
        "fsx",
        "imagebuilder",
        "kinesis-streams",
        "lambda",
    ),
    *("monitoring", "rds", "redshift", "s3", "securityhub", "sqs", "states", "sts", "xray"),
}
# A partition's own prefix, and the interface services that have it. All others keep com.amazonaws.
# China follows the AWS CDK's aws-ec2 module, with eks-auth named like eks. The isolated partitions follow eksctl.
_PREFIXES = {
    "aws-cn": ("cn.com.amazonaws", _IN_CHINA),
    "aws-iso": ("gov.ic.c2s", _REGISTRY | {"autoscaling", "ec2"}),
    "aws-iso-b": ("gov.sgov.sc2s", _REGISTRY | {"autoscaling", "ec2"}),
    "aws-iso-e": ("uk.adc-e.cloud", _REGISTRY | {"ebs", "execute-api"}),
    "aws-iso-f": ("gov.ic.hci.csp", _REGISTRY | {"ebs", "execute-api"}),
}
_FILTERS = {"owner": "Owner", "service-name": "ServiceName", "service-region": "ServiceRegion", "service-type": "Type"}


@cache
def _offered(region: str) -> list[tuple[str, str]]:
    """Each name with its type. moto's list is old, so each service that botocore knows counts too."""
    known = botocore.session.Session().get_available_services()
    services = sorted({*AWS_ENDPOINT_SERVICES, *IMPLEMENTED_ENDPOINT_SERVICES, *known, *_OTHER_SERVICES})
    prefix, prefixed = _PREFIXES.get(get_partition(region), ("", set()))
    return [
        *((f"{prefix if each in prefixed else 'com.amazonaws'}.{region}.{each}", "Interface") for each in services),
        *((f"com.amazonaws.{region}.{each}", "Gateway") for each in _GATEWAYS),
    ]


def check(region: str, name: str, kind: str | None = None) -> None:
    kinds = [each for offered, each in _offered(region) if offered == name]
    if not kinds:
        raise AwsError("InvalidServiceName", f"The Vpc Endpoint Service '{name}' does not exist")
    if kind and kind not in kinds:
        raise AwsError("InvalidParameter", f"Endpoint type ({kind}) does not match available service types ({kinds}).")


@handles("ec2", "DescribeVpcEndpointServices")
def _describe(call: Call) -> Json:
    """Each service is offered in every zone."""
    names = call.params.get("ServiceNames", [])
    for name in names:
        check(call.region, name)
    rows = [
        {"ServiceName": name, "Type": kind, "Owner": "amazon", "ServiceRegion": call.region}
        for name, kind in _offered(call.region)
        if not names or name in names
    ]
    zones = [zone.name for zone in call.ec2.describe_availability_zones()]
    details = [
        row
        | {
            "ServiceId": f"vpce-svc-{hashlib.sha256(repr(row).encode()).hexdigest()[:17]}",
            "ServiceType": [{"ServiceType": row["Type"]}],
            "AvailabilityZones": zones,
        }
        for row in filtered(call, rows, _FILTERS)
    ]
    return {"ServiceNames": sorted({each["ServiceName"] for each in details}), "ServiceDetails": details}
