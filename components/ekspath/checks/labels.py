"""Checks of labels and taints. A bad one stops kubelet, which shows as nodes that never join."""

from collections.abc import Iterator
from typing import NamedTuple

from ekspath.catalog import limits
from ekspath.catalog.kubernetes import LABEL_KEY, LABEL_VALUE, MANAGED_RESERVED, kubelet_may_set
from ekspath.checks.registry import Problem, Problems, each_group, error, repeats
from ekspath.findings import KeyPath, listed
from ekspath.plan.node_group import GroupPlan
from ekspath.spec.node_group import Effect
from ekspath.spec.unknown import is_known

_FORM = "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or a digit at each end."


def flag_values(group: GroupPlan, name: str) -> list[str]:
    """The values that `kubeletArgs` gives one flag, in any of the ways that kubelet reads."""
    words = " ".join(group.spec.kubelet_args).split()
    values = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if flag.replace("_", "-") == name:
            values.append((value if equals else following).strip("'\""))
    return values


def _in_flags(group: GroupPlan, name: str) -> list[str]:
    return [item for value in flag_values(group, name) for item in value.split(",") if item]


def _in_settings(group: GroupPlan, table: str) -> dict[str, object]:
    """The values that are known in one of Bottlerocket's tables."""
    kubernetes = group.spec.settings.get("kubernetes")
    values = kubernetes.get(table) if isinstance(kubernetes, dict) else None
    return {key: value for key, value in values.items() if is_known(value)} if isinstance(values, dict) else {}


class Label(NamedTuple):
    path: KeyPath
    key: str
    value: str
    # EKS sets a managed group's `labels` itself, and has more rules for them than kubelet.
    through_eks: bool = False


def _labels(group: GroupPlan) -> Iterator[Label]:
    """Every label that a node gets from the file, whichever option carries it."""
    for key, value in group.spec.labels.items():
        yield Label(group.path("labels", key), key, value, group.is_managed)
    for key, _, value in (pair.partition("=") for pair in _in_flags(group, "--node-labels")):
        yield Label(group.path("kubeletArgs"), key, value)
    for key, setting in _in_settings(group, "node-labels").items():
        yield Label(group.path("settings", "kubernetes", "node-labels", key), key, str(setting))


class Taint(NamedTuple):
    path: KeyPath
    key: str
    value: str
    effect: str


def taints(group: GroupPlan) -> Iterator[Taint]:
    """Every taint that a node gets from the file, whichever option carries it."""
    for index, taint in enumerate(group.spec.taints):
        yield Taint(group.path("taints", index), taint.key, taint.value, taint.effect)
    for pair, _, effect in (text.partition(":") for text in _in_flags(group, "--register-with-taints")):
        key, _, value = pair.partition("=")
        yield Taint(group.path("kubeletArgs"), key, value, effect)
    for key, setting in _in_settings(group, "node-taints").items():
        for text in setting if isinstance(setting, list) else [setting]:
            value, _, effect = str(text).rpartition(":")
            yield Taint(group.path("settings", "kubernetes", "node-taints", key), key, value, effect)


def _malformed(path: KeyPath, key: str, value: str) -> Problems:
    if not LABEL_KEY.fullmatch(key):
        yield Problem(path, f"Kubernetes refuses the key {key!r}.", f"after an optional `domain/`, {_FORM}")
    elif not LABEL_VALUE.fullmatch(value):
        yield Problem(path, f"Kubernetes refuses the value {value!r}.", _FORM)


@error("label-invalid", each_group)
def label_invalid(group: GroupPlan) -> Problems:
    """A label does not have the form that Kubernetes or EKS wants."""
    for path, key, value, through_eks in _labels(group):
        yield from _malformed(path, key, value)
        if through_eks and not value:
            yield Problem(path, "EKS refuses an empty label on a managed group.", 'give it a value such as "true".')
        if through_eks and len(key) > 63 and LABEL_KEY.fullmatch(key):
            yield Problem(path, "EKS takes a key of up to 63 characters, its domain included.", "shorten it.")
    for key, setting in _in_settings(group, "node-labels").items():
        if not isinstance(setting, str):
            path = group.path("settings", "kubernetes", "node-labels", key)
            yield Problem(path, "Bottlerocket does not boot with a label that is not text.", "put it in quotes.")


@error("label-reserved", each_group)
def label_reserved(group: GroupPlan) -> Problems:
    """A label is in a domain that a node may not set."""
    for path, key, _, through_eks in _labels(group):
        fix = f"use a key of your own, such as `{key.rpartition('/')[2]}` or `example.com/{key.rpartition('/')[2]}`."
        if not kubelet_may_set(key):
            yield Problem(path, f"kubelet does not start with the label {key}, so no node would join.", fix)
        elif through_eks and any(domain in key for domain in MANAGED_RESERVED):
            yield Problem(path, f"EKS keeps the domain of {key} for itself on a managed group.", fix)


@error("taint-invalid", each_group)
def taint_invalid(group: GroupPlan) -> Problems:
    """Kubernetes or EKS does not accept a taint."""
    for path, key, value, effect in taints(group):
        yield from _malformed(path, key, value)
        if effect not in list(Effect):
            fix = f"end it in {listed((f':{each}' for each in Effect), 'or')}."
            yield Problem(path, f"kubelet does not start with this effect on the taint {key}.", fix)
    own = list(enumerate(group.spec.taints))
    for (index, taint), _ in repeats(own, lambda each: (each[1].key, each[1].effect)):
        message = f"A node can have the taint {taint.key}:{taint.effect} only once."
        yield Problem(group.path("taints", index), message, "keep one of them.")
    if not group.is_managed:
        return
    for index, taint in own:
        if len(taint.key) > 63 and LABEL_KEY.fullmatch(taint.key):
            message = "EKS takes a key of up to 63 characters, its domain included."
            yield Problem(group.path("taints", index), message, "shorten it.")
    if len(own) > limits.TAINTS:
        yield Problem(group.path("taints"), f"EKS takes at most {limits.TAINTS} taints.", "use fewer.")
