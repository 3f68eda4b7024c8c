"""Reaching the Kubernetes API, and the few objects that ekspath puts there besides aws-auth."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pulumi

from ekspath.account.credentials import TokenCommand
from ekspath.catalog.addons import EBS_CSI
from ekspath.plan.addresses import Tier
from ekspath.plan.kubeconfig import kubeconfig
from ekspath.plan.workloads import IdentityPlan
from ekspath.resources.cluster_ref import ClusterRef
from ekspath.resources.waiting import after_admission
from ekspath.spec.arns import IamArn

if TYPE_CHECKING:
    import pulumi_kubernetes as k8s

# pulumi_kubernetes takes over half a second to import, so each function does that only when it is called.


def kubeconfig_for(plane: ClusterRef, token: TokenCommand) -> pulumi.Output[str]:
    cluster, plan = plane.cluster, plane.plan
    line, environment = token.for_cluster(plan.cluster.name, plan.region)
    text = pulumi.Output.all(cluster.endpoint, cluster.certificate_authority.data).apply(
        lambda known: json.dumps(kubeconfig(plan, known[0], known[1], line, environment), indent=2)
    )
    return pulumi.Output.secret(text) if token.holds_secret else text


def _entry_is_fresh(plane: ClusterRef) -> bool:
    """Whether this run makes the deployer's access entry, and has nothing slow to do before it signs in."""
    plan, deployer = plane.plan, plane.plan.account.deployer
    if not deployer or plan.access.leaving_config_map or (plan.creates_cluster and plane.addons):
        return False
    identity = IamArn.parse(deployer.arn).identity
    own = [each for each in plan.access.entries if each.parsed is None or each.parsed.identity == identity]
    if plan.creates_cluster:
        return bool(own)
    return any(isinstance(each.arn, str) and not plan.live.entries.get(each.arn) for each in own)


def provider_for(
    name: str, plane: ClusterRef, access: Sequence[pulumi.Resource], opts: pulumi.ResourceOptions
) -> "k8s.Provider":
    import pulumi_kubernetes as k8s

    config = kubeconfig_for(plane, plane.review.token)
    return k8s.Provider(
        name,
        # The provider signs in once as it starts, and takes a refusal for an unreachable cluster.
        kubeconfig=after_admission(plane, access, config) if _entry_is_fresh(plane) else config,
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


def service_account(
    name: str,
    identity: IdentityPlan,
    annotations: Mapping[str, pulumi.Input[str]],
    plane: ClusterRef,
    parent: pulumi.Resource,
) -> "k8s.core.v1.ServiceAccount":
    import pulumi_kubernetes as k8s

    opts = in_cluster(plane, parent)
    # Others share the namespace, and deleting it would delete all that they have in it.
    kept = opts.merge(pulumi.ResourceOptions(retain_on_delete=True))
    namespace = k8s.core.v1.Namespace(name, metadata={"name": identity.namespace}, opts=kept)
    return k8s.core.v1.ServiceAccount(
        name,
        metadata={
            "name": identity.service_account,
            "namespace": identity.namespace,
            "annotations": annotations or None,
        },
        opts=opts.merge(pulumi.ResourceOptions(depends_on=[namespace])),
    )
