"""The aws-auth ConfigMap."""

from collections.abc import Sequence

import pulumi

from ekspath.findings import Finding
from ekspath.plan.access import aws_auth_data
from ekspath.resources.cluster_ref import ClusterRef
from ekspath.resources.component import Component
from ekspath.resources.node_role import NodeRole
from ekspath.resources.review import RefusedError


class AwsAuth(Component):
    """aws-auth's one writer: these node roles, and the control plane's `access.awsAuth`.

    It is written before any node of those roles starts, changes in place, and is never deleted.
    """

    def __init__(
        self,
        name: str,
        control_plane: ClusterRef,
        node_roles: Sequence[NodeRole] = (),
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        import pulumi_kubernetes as k8s  # slow, and a stack in API mode has no use for it

        plan = control_plane.plan
        if not plan.access.mode.has_aws_auth:
            message = "EKS does not read aws-auth in API mode."
            raise RefusedError([Finding("access-mode-mismatch", ("access", "mode"), message, "leave out AwsAuth.")])
        super().__init__("AwsAuth", name, control_plane.review, plan.owner.cluster, opts)
        mappings = [each for role in node_roles for each in role.mappings()] + list(plan.access.mappings())
        accounts = plan.cluster.access.aws_auth.accounts
        self.config_map = k8s.core.v1.ConfigMap(
            name,
            # EKS, and people with kubectl, also write these fields.
            metadata={"name": "aws-auth", "namespace": "kube-system", "annotations": {"pulumi.com/patchForce": "true"}},
            data=pulumi.Output.from_input(mappings).apply(lambda known: aws_auth_data(known, accounts)),
            opts=self._child(
                provider=control_plane.provider,
                retain_on_delete=True,
                # Where an entry takes over from a mapping, it comes first.
                depends_on=[role.entry for role in node_roles if role.entry],
            ),
        )
        control_plane.attached.aws_auth |= dict.fromkeys(node_roles, self.config_map)
        self.register_outputs({})
