"""Lets the stock node groups of pulumi-eks attach to an ekspath cluster."""

from collections.abc import Mapping

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks

from ekspath.plan.addresses import Tier
from ekspath.plan.node_role import FEATURE_KEYS
from ekspath.resources.aws_auth import AwsAuth
from ekspath.resources.control_plane import ControlPlane
from ekspath.resources.node_role import NodeRole
from ekspath.spec.arns import last_part


def core_data(
    cluster: pulumi.Resource, plane: ControlPlane, node_roles: Mapping[str, NodeRole], aws_auth: AwsAuth | None
) -> eks.CoreDataArgs:
    plan, network = plane.plan, plane.network
    roles = [role for key, role in node_roles.items() if key not in FEATURE_KEYS]

    def read(name: str, arn: pulumi.Output[str]) -> aws.iam.Role:
        """pulumi-eks wants a resource, also for a role that the team owns."""
        opts = pulumi.ResourceOptions(parent=cluster)
        return aws.iam.Role.get(f"{plan.owner.cluster}-{name}", arn.apply(last_part), opts=opts)

    private = network.subnet_ids(Tier.PRIVATE)
    # pulumi-eks waits for aws-auth itself. It knows nothing of the entries, the CNI and the routes, so the subnets,
    # which every group reads, are made to wait for those.
    first = [*plane.ready_for_nodes, *network.egress_routes(plan.network.tier(Tier.PRIVATE))]
    first += [each for role in roles for each in role.ready] + ([aws_auth.config_map] if aws_auth else [])
    subnet_ids = pulumi.Output.all(private, *(each.urn for each in first)).apply(lambda known: known[0])
    return eks.CoreDataArgs(
        cluster=plane.cluster,
        cluster_iam_role=plane.role.role if plane.role else read("cluster-role", plane.cluster.role_arn),
        endpoint=plane.cluster.endpoint,
        instance_roles=[role.role or read(f"node-role.{role.role_plan.key}", role.arn) for role in roles],
        node_group_options=eks.ClusterNodeGroupOptionsArgs(),
        provider=plane.provider,
        vpc_id=network.vpc_id,
        subnet_ids=subnet_ids,
        private_subnet_ids=subnet_ids,
        eks_node_access=aws_auth.config_map if aws_auth else None,
        oidc_provider=plane.oidc_provider,
        kubeconfig=plane.kubeconfig,
        tags=pulumi.Output.secret(plan.cluster.tags) if plan.secrets.inputs["*"] else plan.cluster.tags,
    )
