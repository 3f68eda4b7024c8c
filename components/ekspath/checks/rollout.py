"""Checks of an edit against the running groups, and notes on what it will do to them."""

from ekspath.catalog.versions import minor, release_order
from ekspath.checks.registry import Problem, Problems, each_rollout, error, note, warning
from ekspath.findings import counted, listed
from ekspath.plan.cluster import Plan
from ekspath.plan.rollout import Rollout

_ALLOW = "set `allowReplacement: true` to start a new group first and then delete this one"


def _nodes(count: int) -> str:
    return counted(count, "running node")


def _refused(rollout: Rollout) -> bool:
    live = rollout.live
    return rollout.replaces and live is not None and live.running and not rollout.group.spec.allow_replacement


@error("group-replaced", each_rollout, account=True)
def group_replaced(rollout: Rollout) -> Problems:
    """An edit would replace a running group."""
    group, live, edits = rollout.group, rollout.live, rollout.replacing_edits
    if not (live and edits and _refused(rollout)):
        return
    ending = "EKS ends whatever has not drained after five minutes" if live.kind == "managed" else "nothing drains them"
    message = (
        f"Changing {listed(f'`{key}`' for key in edits)} replaces {group.name} and its {_nodes(live.size)}; {ending}."
    )
    fix = f"add a new group, drain this one, then remove it; or {_ALLOW}."
    if edits == ["zones"] and (zones := group.network.zones_of(live.subnet_ids)) != group.zones and zones:
        fix = f"to keep it as it is, pin it with `zones: [{', '.join(sorted(map(str, zones)))}]`. Otherwise {fix}"
    yield Problem(group.path(edits[0]), message, fix)


def lost_pin(rollout: Rollout, *, replaceable: bool) -> Problem:
    group, newest = rollout.group, rollout.newest
    if group.is_held_back or not newest:
        message = "The AWS provider does not resend an unchanged version, so a roll would take the cluster's."
        return Problem(group.path("version"), message, "make this edit when the hold ends, or remove `version` now.")
    message = "The AWS provider does not resend an unchanged release, so a roll would take the newest."
    fix = f"write `release: {newest.release}` with this edit" + (f"; or {_ALLOW}." if replaceable else ".")
    return Problem(group.path("image", "release"), message, fix)


@error("pin-lost", each_rollout, account=True)
def pin_lost(rollout: Rollout) -> Problems:
    """EKS would take a managed group off its pinned release or version while rolling out an edit."""
    if rollout.loses_pin and (rollout.group.is_held_back or _refused(rollout)):
        yield lost_pin(rollout, replaceable=True)


@error("held-back-group-created", each_rollout, account=True)
def held_back_group_created(rollout: Rollout) -> Problems:
    """EKS creates a managed group only at the cluster's version."""
    group = rollout.group
    created = rollout.live is None or rollout.live.failed or rollout.replacing_edits
    if group.is_managed and group.is_held_back and group.family and created:
        message = (
            f"This would create a group at {group.version}, and EKS creates "
            f"one only at {group.context.cluster.version}."
        )
        yield Problem(group.path("version"), message, "remove `version`, or use `kind: self-managed`.")


@error("group-downgraded", each_rollout, account=True)
def group_downgraded(rollout: Rollout) -> Problems:
    """EKS cannot roll a managed group back, or to anything but the cluster's version."""
    group, live, image = rollout.group, rollout.live, rollout.image
    if not (group.is_managed and live and image) or rollout.replaces:
        return
    now = live.template
    if minor(group.version) < minor(now.version):
        yield Problem(
            group.path("version"), f"The group runs {now.version}, and cannot go back.", f'write "{now.version}".'
        )
    elif group.is_held_back and group.version != now.version:
        message = f"EKS upgrades a group only to the cluster's version, {group.context.cluster.version}."
        yield Problem(group.path("version"), message, f'keep "{now.version}", or remove `version`.')
    elif group.version == now.version and release_order(image.release) < release_order(now.release):
        message = f"The group runs {now.release}, and EKS cannot roll it back."
        yield Problem(
            group.path("image", "release"), message, f"write {now.release}, or add a new group at the old release."
        )


@warning("group-removed", account=True)
def group_removed(plan: Plan) -> Problems:
    """A running group is no longer in the file."""
    wanted = {group.name for group in plan.groups}
    for name, same in sorted(plan.live.groups.items()):
        if name not in wanted and (nodes := sum(group.size for group in same if group.running)):
            message = f"{name} is no longer in the file. Its {_nodes(nodes)} will be ended, drained or not."
            yield Problem(("nodeGroups", name), message, "drain them first. A renamed group is a new one.")


@warning("group-duplicated", account=True)
def group_duplicated(plan: Plan) -> Problems:
    """An interrupted run left two groups of one name."""
    for name, same in sorted(plan.live.groups.items()):
        if len(same) > 1:
            message = f"{listed(group.physical_name for group in same)} both stand for {name}."
            yield Problem(
                ("nodeGroups", name),
                message,
                "if both are still there after this update, delete the one that Pulumi does not list.",
            )


@warning("roll-unfinished", each_rollout, account=True)
def roll_unfinished(rollout: Rollout) -> Problems:
    """An earlier update did not get a managed group onto its newest template."""
    if rollout.live and rollout.live.roll_unfinished and not rollout.replaces:
        message = f"The last roll of {rollout.group.name} did not finish, and Pulumi may have recorded it as done."
        yield Problem(rollout.group.path(), message, "run this update with `--refresh`.")


@warning("group-shrinks", each_rollout, account=True)
def group_shrinks(rollout: Rollout) -> Problems:
    """`max` is below the group's live size."""
    if rollout.live and rollout.size < rollout.live.size:
        message = (
            f"{rollout.group.name} has {_nodes(rollout.live.size)} and goes down to "
            f"{rollout.size}, ignoring disruption budgets."
        )
        yield Problem(rollout.group.path("size"), message, "raise `max`, or drain first.")


@note("group-changes", each_rollout, account=True)
def group_changes(rollout: Rollout) -> Problems:
    """The run replaces or rolls a group's nodes."""
    group, image = rollout.group, rollout.image
    release = image.release if image and rollout.image_changes else None
    rolls, fix = f"{group.name} will roll" + (f" to {release}" if release else ""), ""
    if (
        _refused(rollout)
        or any(pin_lost(rollout))
        or not (rollout.replaces or rollout.template_changes or rollout.image_changes)
    ):
        return
    if rollout.replaces:
        message = f"{group.name} will be replaced: a new group of {rollout.size} starts before the old one goes."
    elif group.is_managed:
        why = " EKS takes the newest release whenever it rolls a group that has no pin." * rollout.takes_newest
        message = f"{rolls}: EKS drains and replaces each node.{why}"
    elif group.rolls_on_edit:
        message = f"{rolls}: an instance refresh replaces each node, undrained."
    else:
        template = f"a new template with {release}" if release else "a new template"
        message = f"{group.name} gets {template}. Its running nodes are left alone."
        fix = "drain and terminate them when it suits you."
    yield Problem(group.path(), message, fix)


@note("image-newer", account=True)
def image_newer(plan: Plan) -> Problems:
    """AWS has published a newer image than a group has."""
    behind: dict[tuple[str, str], list[Rollout]] = {}
    for rollout in plan.changes:
        image, newest = rollout.image, rollout.newest
        if rollout.group.is_managed and rollout.group.is_held_back:
            continue  # It cannot be patched.
        if rollout.live and image and newest and release_order(newest.release) > release_order(image.release):
            behind.setdefault((image.release, newest.release), []).append(rollout)
    for (release, newest_release), rollouts in behind.items():
        message = (
            f"{listed(dict.fromkeys(each.group.key for each in rollouts))}: "
            f"staying on {release}, though AWS has a newer image."
        )
        yield Problem(
            rollouts[0].group.path("image"), message, f"to patch, write `image: {{release: {newest_release}}}`."
        )
