"""Lists what exists beyond the empty account, so that a test can tell what a destroy left behind."""

from collections.abc import Iterator
from typing import Any

from moto.autoscaling.models import autoscaling_backends
from moto.ec2.models import ec2_backends
from moto.events.models import events_backends
from moto.iam.models import iam_backends
from moto.kms.models import kms_backends
from moto.logs.models import logs_backends
from moto.sqs.models import sqs_backends
from moto.ssm.models import ssm_backends

from ekspath_sandbox.cloud import principals
from ekspath_sandbox.cloud.calls import LOCK
from ekspath_sandbox.cloud.identity import ACCOUNT
from ekspath_sandbox.cloud.patches import placement


def inventory() -> list[str]:
    """Lines of the form `SERVICE KIND NAME`, for every region. A KMS key's line ends with its state."""
    services: dict[str, tuple[Any, Any]] = {
        "autoscaling": (autoscaling_backends, lambda it: {"group": it.autoscaling_groups}),
        "ec2": (ec2_backends, _ec2),
        "events": (
            events_backends,
            lambda it: {"rule": [name for bus in it.event_buses.values() for name in bus.rules]},
        ),
        "iam": (iam_backends, _iam),
        "kms": (kms_backends, _kms),
        "logs": (logs_backends, lambda it: {"log-group": it.groups}),
        "sqs": (sqs_backends, lambda it: {"queue": it.queues}),
        "ssm": (ssm_backends, lambda it: {"parameter": [name for name in it._parameters if "/aws/" not in name]}),
    }
    with LOCK:
        return [
            f"{service} {kind} {name}"
            for service, (backends, contents) in services.items()
            for backend in backends[ACCOUNT].values()
            for kind, names in contents(backend).items()
            for name in names
        ]


def _ec2(ec2: Any) -> dict[str, Any]:
    return {
        "vpc": [each.id for each in ec2.vpcs.values() if each is not ec2.default_vpc],
        "subnet": [each.id for each in ec2.describe_subnets() if not each.default_for_az],
        "route-table": [each.id for each in ec2.route_tables.values() if not each.main_association_id],
        "security-group": [each.id for each in ec2.describe_security_groups() if each.name != "default"],
        "internet-gateway": [each.id for each in ec2.internet_gateways.values() if each.vpc is not ec2.default_vpc],
        "egress-only-internet-gateway": ec2.egress_only_internet_gateways,
        "elastic-ip": [each.allocation_id for each in ec2.addresses],
        "natgateway": _alive(ec2.nat_gateways.values()),
        "vpc-endpoint": _alive(ec2.vpc_end_points.values()),
        "vpc-flow-log": ec2.flow_logs,
        "network-interface": ec2.enis,
        "launch-template": ec2.launch_templates,
        "instance": _alive(ec2.all_instances()),
        "volume": ec2.volumes,
        "placement-group": placement.groups[ec2.region_name],
        "key-pair": ec2.key_pairs,
    }


def _alive(things: Any) -> Iterator[str]:
    return (each.id for each in things if each.state not in {"deleted", "terminated"})


def _iam(iam: Any) -> dict[str, Any]:
    return {
        "role": [each.name for each in iam.roles.values() if each.arn not in principals.provided],
        "user": [each.name for each in iam.users.values() if each.arn not in principals.provided],
        "policy": [each.name for arn, each in iam.managed_policies.items() if f":{ACCOUNT}:" in arn],
        "instance-profile": iam.instance_profiles,
        "oidc-provider": iam.open_id_providers,
    }


def _kms(kms: Any) -> dict[str, Any]:
    # Services make keys of their own on first use, which nobody can delete.
    keys = [key for key in kms.keys.values() if not any(name.startswith("alias/aws/") for name in key.aliases)]
    return {
        "key": [f"{key.id} {key.key_state}" for key in keys],
        "alias": [name for key in keys for name in key.aliases],
    }
