"""Reaching the Kubernetes API, and the few objects that ekspath puts there besides aws-auth."""

import json
from typing import TYPE_CHECKING

import pulumi

from ekspath.account.credentials import TokenCommand
from ekspath.catalog.addons import EBS_CSI
from ekspath.plan.addresses import Tier
from ekspath.plan.kubeconfig import kubeconfig
from ekspath.resources.cluster_ref import ClusterRef

if TYPE_CHECKING:
    import pulumi_kubernetes as k8s

# pulumi_kubernetes takes over half a second to import, so each function does that only when it is called.


def kubeconfig_for(plane: ClusterRef, token: TokenCommand) -> pulumi.Output[str]:
    cluster, plan = plane.cluster, plane.plan
    text = pulumi.Output.all(cluster.endpoint, cluster.certificate_authority.data).apply(
        lambda known: json.dumps(
            kubeconfig(plan, *known, arguments=token.arguments, environment=token.environment), indent=2
        )
    )
    return pulumi.Output.secret(text) if token.holds_secret else text


def provider_for(name: str, plane: ClusterRef, opts: pulumi.ResourceOptions) -> "k8s.Provider":
    import pulumi_kubernetes as k8s

    return k8s.Provider(
        name,
        kubeconfig=kubeconfig_for(plane, plane.review.token),
        # Without it a new CA would replace the provider, and so every object. The endpoint changes only with the
        # cluster itself, which its name and ARN do not.
        cluster_identifier=plane.cluster.endpoint,
        # EKS may have made aws-auth already, and replacing it would lock everyone out in between.
        upsert_existing_objects=True,
        enable_config_map_mutable=True,
        opts=opts,
    )


def in_cluster(plane: ClusterRef, parent: pulumi.Resource) -> pulumi.ResourceOptions:
    """Options for an object that goes with its cluster, so that a destroy needs no API server."""
    return pulumi.ResourceOptions(parent=parent, provider=plane.provider, deleted_with=plane.cluster)


def eni_configs(name: str, plane: ClusterRef, parent: pulumi.Resource) -> list[pulumi.Resource]:
    """Tell the CNI each zone's pod subnet. It picks the object that is named after its node's zone."""
    import pulumi_kubernetes as k8s

    return [
        k8s.apiextensions.CustomResource(
            f"{name}-{subnet.zone.key}",
            api_version="crd.k8s.amazonaws.com/v1alpha1",
            kind="ENIConfig",
            metadata={"name": str(subnet.zone)},
            spec={"subnet": plane.network.subnet_ids([subnet])[0], "securityGroups": [plane.security_group_id]},
            opts=in_cluster(plane, parent),
        )
        for subnet in plane.plan.network.tier(Tier.PODS)
        if subnet.zone
    ]


def default_storage_class(name: str, plane: ClusterRef, parent: pulumi.Resource) -> "k8s.storage.v1.StorageClass":
    import pulumi_kubernetes as k8s

    return k8s.storage.v1.StorageClass(
        name,
        metadata={"name": "gp3", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        provisioner="ebs.csi.aws.com" if EBS_CSI in plane.plan.addons else "ebs.csi.eks.amazonaws.com",
        parameters={"type": "gp3", "encrypted": "true"},
        # A volume lives in one zone, so it waits to learn its pod's.
        volume_binding_mode="WaitForFirstConsumer",
        allow_volume_expansion=True,
        opts=in_cluster(plane, parent),
    )
