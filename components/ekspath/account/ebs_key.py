"""Looks up the key that encrypts each volume which names none."""

from collections.abc import Awaitable

from ekspath.account import references
from ekspath.account.facts import AUTOSCALING_ROLE, Account
from ekspath.account.live import Owner
from ekspath.account.lookups import Lookups, attempt
from ekspath.account.state import State


async def default_ebs_key(aws: Lookups, account: Account, state: Awaitable[State], owner: Owner) -> None:
    """A look-up that fails must take no permission away, so the last run's answer then stands."""
    record = (await state).get("ControlPlane", "", owner.cluster).get("ebsKeys") or {}
    account.default_ebs_key = record.get("default")
    await attempt(account, "the account's default EBS key", _look_up(aws, account))
    account.ebs_keys = sorted({*record.get("all", ()), *filter(None, [account.default_ebs_key])})
    if account.default_ebs_key:
        role = references.role(aws, account, AUTOSCALING_ROLE)
        await attempt(account, "Auto Scaling's service role", role, essential=True)


async def _look_up(aws: Lookups, account: Account) -> None:
    arn: str = (await aws.get("ebs/getDefaultKmsKey"))["keyArn"]
    if arn.endswith("alias/aws/ebs"):
        account.default_ebs_key = None
        return
    await references.key(aws, account, arn)
    key = account.keys[arn]
    account.default_ebs_key = None if key and key.aws_managed else arn
