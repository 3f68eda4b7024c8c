"""Everything that a run needs to know of the account, asked at once."""

import asyncio
from collections.abc import Awaitable, Iterator
from shutil import which

import pulumi

from ekspath.account import offers, references
from ekspath.account.credentials import TokenCommand, token_command
from ekspath.account.discovery import Discovery
from ekspath.account.facts import Account
from ekspath.account.live import Owner
from ekspath.account.lookups import Lookups, attempt, together
from ekspath.catalog import limits
from ekspath.spec.cluster import ClusterSpec


async def survey(aws: Lookups, spec: ClusterSpec, owner: Owner) -> tuple[Account, TokenCommand]:
    account = Account(surveyed=True, previewing=pulumi.runtime.is_dry_run(), has_aws_cli=bool(which("aws")))
    named = asyncio.ensure_future(together(references.lookups(aws, account, spec)))
    essential = {
        "the region": offers.region(aws, account),
        "the deployer's identity": references.deployer(aws, account),
        "the zones": offers.zones(aws, account),
        "what this stack already has": Discovery(aws, account, spec, owner).run(named),
        "instance types and images": _hardware(aws, account, spec),
    }
    await together(
        [
            named,
            *(attempt(account, subject, work, essential=True) for subject, work in essential.items()),
            *(attempt(account, subject, work) for subject, work in _advisory(aws, account, spec, owner)),
        ]
    )
    token = await token_command(aws.provider)
    account.token_obstacle = token.obstacle
    return account, token


async def _hardware(aws: Lookups, account: Account, spec: ClusterSpec) -> None:
    await together(offers.hardware(aws, account, spec, group) for group in spec.groups().values())


def _advisory(aws: Lookups, account: Account, spec: ClusterSpec, owner: Owner) -> Iterator[tuple[str, Awaitable[None]]]:
    network = spec.get("network")
    if network and not network.get("existing"):
        yield "endpoint services", offers.endpoint_services(aws, account, network)
        yield "the Elastic IP quota", offers.quota(aws, account, limits.ELASTIC_IPS)
        yield "the VPC quota", offers.quota(aws, account, limits.VPCS)
    if owner.cluster:
        yield "Kubernetes versions", offers.versions(aws, account)
        yield "add-on versions", offers.addon_versions(aws, account, spec)
    if spec.get("node_groups"):
        yield "the node group quota", offers.quota(aws, account, limits.MANAGED_GROUPS)
        yield "the quota of nodes in a group", offers.quota(aws, account, limits.NODES_PER_GROUP)
