"""Finds what this stack already has."""

import asyncio
import re
from collections.abc import Awaitable
from ipaddress import IPv4Network

from ekspath.account import references
from ekspath.account.facts import Account
from ekspath.account.live import LiveAddon, LiveCluster, LiveEntry, LiveGroup, LiveVpc, Owner, Tag
from ekspath.account.live_groups import managed_group, self_managed_group
from ekspath.account.lookups import Answer, Lookups, attempt, only, together, where
from ekspath.catalog.addons import DEFAULTS
from ekspath.catalog.versions import MAX_KUBELET_SKEW, minor
from ekspath.spec.access import AuthMode
from ekspath.spec.cluster import ClusterSpec
from ekspath.spec.references import Referent
from ekspath.spec.references import references as named_in


class Discovery:
    """By tags and not by name, or a renamed cluster would look like a first create."""

    def __init__(self, aws: Lookups, account: Account, spec: ClusterSpec, owner: Owner) -> None:
        self._aws, self._account, self._live, self._spec, self._owner = aws, account, account.live, spec, owner
        self._stacks = {owner.stack, spec.get("former_stack") or owner.stack}

    def _is_ours(self, answer: Answer, component: str | None) -> bool:
        tags = answer.get("tags") or {}
        return tags.get(Tag.STACK) in self._stacks and component in (None, tags.get(Tag.COMPONENT))

    def _ours(self, component: str) -> list[Answer]:
        return where(**{f"tag:{Tag.STACK}": self._stacks, f"tag:{Tag.COMPONENT}": [component]})

    async def run(self, named: Awaitable[object]) -> None:
        """`named` ends when the principals and roles that the spec names have been looked up."""
        cluster = asyncio.ensure_future(self._cluster())
        await together([self._vpc(cluster), self._inside(cluster), self._self_managed_groups(), self._log_group()])
        await named
        if self._live.cluster and self._owner.cluster:
            await self._entries(self._live.cluster)

    async def _cluster(self) -> LiveCluster | None:
        aws, component = self._aws, self._owner.cluster
        namesake = await aws.find("eks/getCluster", name=self._spec.name)
        # A network alone has no cluster of its own, but must keep the subnets of the one that it was made for.
        if namesake and (not component or self._is_ours(namesake, component)):
            self._live.cluster = _cluster(namesake)
        elif component:
            self._live.foreign_cluster = _owner_of(namesake)
            await attempt(self._account, "whether the cluster was renamed", self._renamed_cluster())
        return self._live.cluster

    async def _renamed_cluster(self) -> None:
        async def inspect(name: str) -> None:
            answer = await self._aws.find("eks/getCluster", name=name)
            if answer and self._is_ours(answer, self._owner.cluster):
                self._live.cluster = _cluster(answer)

        await together(map(inspect, (await self._aws.get("eks/getClusters")).get("names") or ()))

    async def _log_group(self) -> None:
        async def look() -> None:
            answer = await self._aws.find("cloudwatch/getLogGroup", name=self._spec.log_group_name)
            if answer and not self._is_ours(answer, self._owner.cluster):
                self._live.foreign_log_group = _owner_of(answer)

        if self._owner.cluster:
            await attempt(self._account, "the log group's name", look())

    async def _vpc(self, finding_cluster: Awaitable[LiveCluster | None]) -> None:
        aws, ours = self._aws, self._ours(self._owner.network)
        ids = sorted((await aws.get("ec2/getVpcs", filters=ours)).get("ids") or ())
        if not ids:
            return
        cluster = await finding_cluster if len(ids) > 1 else None
        vpc_id = cluster.vpc_id if cluster and cluster.vpc_id in ids else ids[0]
        vpc, listing, addresses = await asyncio.gather(
            aws.get("ec2/getVpc", id=vpc_id),
            aws.get("ec2/getSubnets", filters=[*ours, *where(**{"vpc-id": [vpc_id]})]),
            aws.get("ec2/getEips", filters=ours),
        )
        subnets = await asyncio.gather(*(references.subnet(aws, each) for each in sorted(listing.get("ids") or ())))
        self._live.vpc = LiveVpc(
            id=vpc_id,
            cidr=IPv4Network(vpc["cidrBlock"]),
            has_ipv6=bool(vpc.get("ipv6CidrBlock")),
            subnets=tuple(filter(None, subnets)),
            elastic_ips=len(addresses.get("allocationIds") or ()),
        )

    async def _inside(self, finding_cluster: Awaitable[LiveCluster | None]) -> None:
        cluster = await finding_cluster
        if not (cluster and self._owner.cluster):
            return
        work = [self._managed_groups(cluster), self._stale_nodes(cluster), self._made_roles(cluster)]
        work += [self._addon(cluster, name) for name in sorted(DEFAULTS | self._spec.addons.keys())]
        if self._spec.network.existing:
            work += [references.existing_subnet(self._aws, self._account, each) for each in cluster.subnet_ids]
        await together(work)

    async def _addon(self, cluster: LiveCluster, name: str) -> None:
        if answer := await self._aws.find("eks/getAddon", clusterName=cluster.name, addonName=name):
            self._live.addons[name] = LiveAddon(
                answer["addonVersion"], answer.get("configurationValues") or "", answer.get("tags") or {}
            )

    async def _made_roles(self, cluster: LiveCluster) -> None:
        async def inspect(name: str) -> None:
            role = await references.role(self._aws, self._account, name)
            if role and Tag.ROLE in role.tags and self._is_ours({"tags": role.tags}, None):
                self._live.made_roles[role.tags[Tag.ROLE]] = role.arn

        if Tag.CREATOR in cluster.tags:
            answer = await self._aws.get("iam/getRoles", nameRegex=f"^{re.escape(cluster.name[:28])}")
            await together(map(inspect, answer.get("names") or ()))

    async def _entries(self, cluster: LiveCluster) -> None:
        async def inspect(arn: str) -> None:
            answer = await self._aws.find("eks/getAccessEntry", clusterName=cluster.name, principalArn=arn)
            self._live.entries[arn] = LiveEntry(answer["type"], self._is_ours(answer, None)) if answer else None

        if not cluster.mode.has_entries:
            return
        account = self._account
        arns = {
            each.value
            for each in named_in(self._spec)
            if each.kind in (Referent.PRINCIPAL, Referent.ROLE) and isinstance(each.value, str)
        }
        arns.update(
            *account.permission_sets.values(), filter(None, account.profiles.values()), self._live.made_roles.values()
        )
        arns.update(group.role_arn for group in self._live.all_groups)
        await together(inspect(arn) for arn in sorted(arns) if ":iam::" in arn)

    async def _stale_nodes(self, cluster: LiveCluster) -> None:
        """Self-managed nodes that nobody replaced can be older than their group's template."""
        if cluster.version == self._spec.version or not self._owner.groups:
            return
        too_old = f"1.{minor(self._spec.version) - MAX_KUBELET_SKEW - 1}"
        filters = [*self._ours(self._owner.groups), *where(**{f"tag:{Tag.KUBERNETES}": [too_old]})]
        self._live.stale_nodes = len((await self._aws.get("ec2/getInstances", filters=filters)).get("ids") or ())

    async def _managed_groups(self, cluster: LiveCluster) -> None:
        async def inspect(name: str) -> None:
            answer = await self._aws.find("eks/getNodeGroup", clusterName=cluster.name, nodeGroupName=name)
            if answer and self._is_ours(answer, self._owner.groups) and answer["status"] != "DELETING":
                self._add(managed_group(answer))

        if self._owner.groups:
            names = (await self._aws.get("eks/getNodeGroups", clusterName=cluster.name)).get("names") or ()
            await together(map(inspect, sorted(names)))

    async def _self_managed_groups(self) -> None:
        async def inspect(name: str) -> None:
            answer = await self._aws.find("autoscaling/getGroup", name=name)
            # Only a group that is being deleted has a status.
            if answer and not answer.get("status"):
                self._add(self_managed_group(answer))

        if self._owner.groups:
            # The provider's name for its listing of Auto Scaling groups.
            answer = await self._aws.get("autoscaling/getAmiIds", filters=self._ours(self._owner.groups))
            await together(map(inspect, sorted(answer.get("names") or ())))

    def _add(self, group: LiveGroup) -> None:
        if name := group.tags.get(Tag.GROUP):
            self._live.groups.setdefault(name, []).append(group)


def _owner_of(answer: Answer | None) -> str | None:
    """The stack that something belongs to; empty text if ekspath did not make it."""
    return (answer.get("tags") or {}).get(Tag.STACK, "") if answer else None


def _cluster(answer: Answer) -> LiveCluster:
    network, compute = only(answer, "kubernetesNetworkConfigs"), only(answer, "computeConfigs")
    return LiveCluster(
        name=answer["name"],
        version=answer["version"],
        status=answer["status"],
        mode=AuthMode(only(answer, "accessConfigs").get("authenticationMode", AuthMode.CONFIG_MAP)),
        vpc_id=answer["vpcConfig"]["vpcId"],
        subnet_ids=frozenset(answer["vpcConfig"]["subnetIds"]),
        ip_family=network.get("ipFamily") or "ipv4",
        service_cidr=network.get("serviceIpv4Cidr") or None,
        has_zonal_shift_setting=bool(only(answer, "zonalShiftConfigs")),
        tier=only(answer, "controlPlaneScalingConfigs").get("tier") or "standard",
        auto_mode=bool(compute.get("enabled")),
        auto_mode_role=compute.get("nodeRoleArn") or None,
        tags=answer.get("tags") or {},
    )
