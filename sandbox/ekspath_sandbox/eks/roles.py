"""What EKS demands of a role that it is given."""

from typing import Any

from ekspath_sandbox.cloud.policies import trusts
from ekspath_sandbox.eks.errors import require, valid
from ekspath_sandbox.state.account import Account


def service_role(account: Account, arn: str, service: str, *actions: str) -> Any:
    """The role that a parameter names, which must exist and trust the service."""
    # Not AWS's words, on which the provider retries for two minutes in case IAM is only lagging.
    role = valid(account.role(arn), f"IAM has no role {arn}.")
    for action in ("sts:AssumeRole", *actions):
        require(trusts(role, service, action), f"The trust policy of {arn} must allow {action} to {service}.")
    return role
