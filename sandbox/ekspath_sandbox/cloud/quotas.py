"""Service quotas at AWS's defaults for a new account. Those that stop a network half-built are enforced."""

from moto.servicequotas.resources.default_quotas.vpc import VPC_DEFAULT_QUOTAS

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.documents import Json

_SERVICE_NAMES = {
    "ec2": "Amazon Elastic Compute Cloud (Amazon EC2)",
    "eks": "Amazon Elastic Kubernetes Service (Amazon EKS)",
    "vpc": "Amazon Virtual Private Cloud (Amazon VPC)",
}
_DEFAULTS: dict[tuple[str, str], tuple[str, float]] = {
    ("ec2", "L-0263D0A3"): ("EC2-VPC Elastic IPs", 5),
    ("eks", "L-1194D53C"): ("Clusters", 100),
    ("eks", "L-6D54EA21"): ("Managed node groups per cluster", 30),
    ("eks", "L-BD136A63"): ("Nodes per managed node group", 450),
    ("eks", "L-33415657"): ("Fargate profiles per cluster", 10),
    **{
        ("vpc", str(each["QuotaCode"])): (str(each["QuotaName"]), float(str(each["Value"])))
        for each in VPC_DEFAULT_QUOTAS
    },
}

_granted: dict[tuple[str, str], float] = {}


def value(service: str, code: str) -> float:
    """The quota that applies now."""
    return _granted.get((service, code), _DEFAULTS[service, code][1])


def set_value(service: str, code: str, value: float) -> None:
    if (service, code) not in _DEFAULTS:
        raise ValueError(f"The sandbox has no quota {code} of {service}.")
    _granted[service, code] = value


@handles("service-quotas", "GetServiceQuota", "GetAWSDefaultServiceQuota")
def _get(call: Call) -> Json:
    key = call.params["ServiceCode"], call.params["QuotaCode"]
    if key not in _DEFAULTS:
        raise AwsError("NoSuchResourceException", "The request failed because the specified quota does not exist.")
    return {"Quota": _describe(call, *key)}


@handles("service-quotas", "ListServiceQuotas", "ListAWSDefaultServiceQuotas")
def _list(call: Call) -> Json:
    return {"Quotas": [_describe(call, *key) for key in _DEFAULTS if key[0] == call.params["ServiceCode"]]}


def _describe(call: Call, service: str, code: str) -> Json:
    name, default = _DEFAULTS[service, code]
    applied = "Default" not in call.operation
    return {
        "ServiceCode": service,
        "ServiceName": _SERVICE_NAMES[service],
        "QuotaArn": f"arn:{call.partition}:servicequotas:{call.region}:{ACCOUNT if applied else ''}:{service}/{code}",
        "QuotaCode": code,
        "QuotaName": name,
        "Value": value(service, code) if applied else default,
        "Unit": "None",
        "Adjustable": True,
        "GlobalQuota": False,
    }


@handles("ec2", "AllocateAddress")
def _limit_addresses(call: Call) -> Json:
    if len(call.ec2.addresses) >= value("ec2", "L-0263D0A3"):
        raise AwsError("AddressLimitExceeded", "The maximum number of addresses has been reached.")
    return call.proceed()


@handles("ec2", "CreateVpc")
def _limit_vpcs(call: Call) -> Json:
    if len(call.ec2.vpcs) >= value("vpc", "L-F678F1CE"):
        raise AwsError("VpcLimitExceeded", "The maximum number of VPCs has been reached.")
    return call.proceed()
