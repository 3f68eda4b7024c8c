"""Checks of add-ons."""

import re
from difflib import get_close_matches
from typing import Any

from ekspath.account.facts import is_missing
from ekspath.catalog.addons import CNI, COREDNS, COREDNS_LABELS, COREDNS_TOLERATES, DEFAULTS, EBS_CSI, KUBE_PROXY
from ekspath.catalog.permissions.addons import ADDON_WORKLOADS
from ekspath.catalog.versions import MAX_KUBELET_SKEW, minor, release_order
from ekspath.checks.labels import taints
from ekspath.checks.registry import Problem, Problems, error, ignored, note, warning
from ekspath.plan.addons import AddonPlan
from ekspath.plan.cluster import Plan
from ekspath.plan.node_group import GroupPlan
from ekspath.plan.workloads import fargate_selects
from ekspath.spec.node_group import Effect


def each_addon(plan: Plan) -> list[AddonPlan]:
    return list(plan.addons.values())


@error("addon-invalid")
def addon_invalid(plan: Plan) -> Problems:
    """An add-on's name, version or options cannot be right."""
    known = DEFAULTS | ADDON_WORKLOADS.keys()
    for name, spec in plan.cluster.addons.items():
        path = ("addons", name)
        # An add-on that is turned off is never looked up, so a slip in its name would pass unseen.
        misspelt = not spec.enabled and name not in known and get_close_matches(name, DEFAULTS, cutoff=0.8)
        if misspelt or not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
            yield Problem(path, f"There is no add-on called {name}.", _name_fix(name))
        if spec.version and not re.fullmatch(r"v\d+\.\d+\.\d+-[\w.-]+", spec.version):
            fix = "write it as in v1.20.1-eksbuild.1, or remove it."
            yield Problem((*path, "version"), f"{spec.version} is not an add-on version.", fix)
        if name not in ADDON_WORKLOADS:
            yield from ignored(spec, path, "policies", "this add-on gets no role; give it one under `identities`")


def _name_fix(name: str) -> str:
    nearest = get_close_matches(name.lower(), DEFAULTS | ADDON_WORKLOADS.keys(), n=1)
    return f"did you mean `{nearest[0]}`?" if nearest else "`aws eks describe-addon-versions` lists them."


@error("addon-unavailable", each_addon, account=True)
def addon_unavailable(addon: AddonPlan) -> Problems:
    """EKS does not offer an add-on, or that version of it, for the cluster's Kubernetes version."""
    account, version, pin = addon.context.account, addon.context.cluster.version, addon.spec.version
    offered, path = account.addon_versions.get(addon.name), ("addons", addon.name)
    if account.versions and version not in account.versions:
        return  # No add-on is offered for it, and the version has its own finding.
    if is_missing(account.addon_versions, addon.name):
        yield Problem(path, f"EKS has no add-on {addon.name} for Kubernetes {version}.", _name_fix(addon.name))
    elif offered and pin:
        # kube-proxy is built for one minor, and may trail the cluster as far as kubelet.
        behind = addon.name == KUBE_PROXY and release_order(pin) < (1, minor(version) - MAX_KUBELET_SKEW)
        if behind or release_order(pin) > release_order(offered.newest):
            fix = f"the default is {offered.default}, and the newest {offered.newest}."
            yield Problem((*path, "version"), f"EKS has no {addon.name} {pin} for Kubernetes {version}.", fix)


@note("addon-newer", each_addon, account=True)
def addon_newer(addon: AddonPlan) -> Problems:
    """EKS has a newer version of an add-on."""
    offered = addon.context.account.addon_versions.get(addon.name)
    live = addon.context.live.addons.get(addon.name)
    stays = live is not None and live.version == addon.version
    if stays and offered and addon.version and release_order(offered.newest) > release_order(addon.version):
        message = (
            f"{addon.name} stays at {addon.version}. EKS's default is "
            f"{offered.default}, and its newest {offered.newest}."
        )
        yield Problem(("addons", addon.name), message, f"to update it, write `version: {offered.newest}`.")


def _tolerated(key: str, tolerations: Any) -> bool:
    if not isinstance(tolerations, list):
        return key in COREDNS_TOLERATES
    return any(not isinstance(each, dict) or each.get("key") in (key, None, "") for each in tolerations)


def _hosts(group: GroupPlan, size: int, tolerations: Any) -> bool:
    keys = [taint.key for taint in taints(group) if taint.effect != Effect.PREFER_NO_SCHEDULE]
    return size > 0 and not group.spec.os.is_windows and all(_tolerated(key, tolerations) for key in keys)


def _has_host(plan: Plan, tolerations: Any) -> bool:
    if plan.nodes_elsewhere or (plan.cluster.auto_mode.enabled and plan.cluster.auto_mode.node_pools):
        return True
    # A group that an autoscaler has emptied is no reason to refuse an edit.
    installed = COREDNS in plan.live.addons
    return any(
        _hosts(each.group, max(each.size, each.group.spec.size.effective_initial if installed else 0), tolerations)
        for each in plan.changes
    )


@error("nowhere-for-coredns")
def nowhere_for_coredns(plan: Plan) -> Problems:
    """No node can run CoreDNS, so the add-on would wait for 20 minutes and fail."""
    addon = plan.addons.get(COREDNS)
    if addon is None or fargate_selects(plan, "kube-system", COREDNS_LABELS):
        return
    if not _has_host(plan, addon.config.get("tolerations")):
        message = "No node can run CoreDNS: it needs Linux, a size above 0, and no taint but CriticalAddonsOnly."
        fix = "add such a group, or a Fargate profile for kube-system, or set `addons.coredns.config.tolerations`."
        yield Problem(("nodeGroups",), message, fix)


@error("nowhere-for-addon")
def nowhere_for_addon(plan: Plan) -> Problems:
    """An add-on has no node at all to run on, so it would never turn active."""
    if not plan.has_nodes:
        for name, addon in plan.addons.items():
            if not addon.before_nodes and name not in (COREDNS, *plan.live.addons):
                message = f"{name} turns active only on a node, and there is none."
                yield Problem(("addons", name), message, "add a node group.")


@error("cni-missing")
def cni_missing(plan: Plan) -> Problems:
    """Something needs the VPC CNI, and the cluster does not have that add-on."""
    if CNI in plan.addons:
        return
    network, reason = plan.network.spec, "the cluster has no vpc-cni add-on"
    yield from ignored(network, ("network",), "prefixDelegation networkPolicy podCidr", reason)
    if network.existing:
        yield from ignored(network.existing, ("network", "existing"), "podSubnets", reason)
    # EKS waits for a managed group's nodes to turn Ready, and a new cluster can have no other CNI yet.
    for group in plan.definitions:
        if group.spec.os.is_windows or (
            plan.creates_cluster and group.is_managed and group.spec.size.effective_initial
        ):
            message = f"With no CNI, the nodes of `{group.key}` never turn Ready."
            yield Problem(("addons", CNI), message, "keep it, or install your own CNI before you add the group.")


@error("kube-proxy-missing", account=True)
def kube_proxy_missing(plan: Plan) -> Problems:
    """A new cluster's first nodes would have no kube-proxy, and nothing can be there yet to take its place."""
    if plan.creates_cluster and CNI in plan.addons and KUBE_PROXY not in plan.addons:
        for group in plan.definitions:
            if group.is_managed and group.spec.size.effective_initial:
                message = f"Without it, pods on the nodes of `{group.key}` cannot reach the API server to start up."
                yield Problem(("addons", KUBE_PROXY), message, "keep it until your replacement is installed.")


@warning("core-addon-off")
def core_addon_off(plan: Plan) -> Problems:
    """An add-on that every cluster needs is turned off."""
    for name, spec in plan.cluster.addons.items():
        if name in (CNI, COREDNS, KUBE_PROXY) and not spec.enabled and plan.cluster.node_groups:
            message = f"Nothing takes the place of {name}, and pods do not work without one."
            yield Problem(("addons", name), message, "install a replacement, then silence this.")


@error("storage-class-without-driver")
def storage_class_without_driver(plan: Plan) -> Problems:
    """The default StorageClass has no driver."""
    if plan.has_storage_class and not (EBS_CSI in plan.addons or plan.cluster.auto_mode.enabled):
        yield Problem(("defaultStorageClass",), "Nothing would make its volumes.", f"add `addons.{EBS_CSI}`.")
