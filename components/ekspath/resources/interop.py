"""Lets the stock node groups of pulumi-eks attach to an ekspath cluster."""

from typing import TYPE_CHECKING

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks

from ekspath.plan.addresses import Tier
from ekspath.plan.node_role import FEATURE_KEYS
from ekspath.resources.secrets import hide_if_secret
from ekspath.spec.arns import last_part

if TYPE_CHECKING:
    from ekspath.resources.cluster import EksCluster


def core_data(cluster: "EksCluster") -> eks.CoreDataArgs:
    plane, plan = cluster.control_plane, cluster.plan
    roles = [role for key, role in cluster.node_roles.items() if key not in FEATURE_KEYS]

    def read(name: str, arn: pulumi.Output[str]) -> aws.iam.Role:
        """pulumi-eks wants a resource, also for a role that the team owns."""
        opts = pulumi.ResourceOptions(parent=cluster)
        return aws.iam.Role.get(f"{plan.owner.cluster}-{name}", arn.apply(last_part), opts=opts)

    private = cluster.network.subnet_ids(Tier.PRIVATE)
    # pulumi-eks waits for aws-auth itself. It knows nothing of the entries, the CNI and the routes, so the subnets,
    # which every group reads, are made to wait for those.
    first = [*plane.ready_for_nodes, *cluster.network.egress_routes(plan.network.tier(Tier.PRIVATE))]
    first += [each for role in roles for each in role.ready]
    subnet_ids = pulumi.Output.all(private, *(each.urn for each in first)).apply(lambda known: known[0])
    return eks.CoreDataArgs(
        cluster=plane.cluster,
        cluster_iam_role=plane.role.role if plane.role else read("cluster-role", plane.cluster.role_arn),
        endpoint=plane.cluster.endpoint,
        instance_roles=[role.role or read(f"node-role.{role.role_plan.key}", role.arn) for role in roles],
        node_group_options=eks.ClusterNodeGroupOptionsArgs(),
        provider=plane.provider,
        vpc_id=cluster.network.vpc_id,
        subnet_ids=subnet_ids,
        private_subnet_ids=subnet_ids,
        eks_node_access=cluster.aws_auth.config_map if cluster.aws_auth else None,
        oidc_provider=plane.oidc_provider,
        kubeconfig=plane.kubeconfig,
        tags=hide_if_secret(pulumi.Output.from_input(plan.cluster.tags), cluster.review.stack),
    )
