"""Checks of a component that is used alone, against those that were declared before it and can no longer change."""

from collections.abc import Iterator, Sequence

from ekspath.findings import Finding, Severity, listed
from ekspath.plan.cluster import Plan


def unmet_needs(plan: Plan, declared: Sequence[Plan]) -> Iterator[Finding]:
    """`declared` starts with the network's plan, and ends with the control plane's if there is one."""
    if not declared:
        return
    network, path = declared[0], ("nodeGroups", plan.owner.groups)
    if plan.has_windows_ipam and declared[-1].owner.cluster and not declared[-1].has_windows_ipam:
        message = "Pods on Windows nodes get addresses only if the control plane is set up for them, and it is not."
        fix = 'give the control plane `addons={"vpc-cni": {"config": {"enableWindowsIpam": True}}}`.'
        yield Finding("group-alone", (*path, "os"), message, fix)
    if network.network.spec.existing:
        return
    if plan.network.public_ips and not (network.network.public_ips and network.network.has_public_subnets):
        message = "The network gives no public addresses, so nodes in its public subnets could not join."
        fix = "give the network `public_subnets=True, public_ips=True`."
        yield Finding("group-alone", (*path, "subnets"), message, fix)
    if missing := sorted({*plan.interface_endpoints} - {*network.interface_endpoints}):
        message = f"The network has no NAT, and no endpoint for {listed(missing)}, so calls there would time out."
        fix = "add them to the network's `endpoints`."
        yield Finding("endpoints-missing", ("network", "endpoints"), message, fix, Severity.WARNING)
