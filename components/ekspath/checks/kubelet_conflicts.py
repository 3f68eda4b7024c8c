"""kubelet's rules between its settings, which hold on every operating system."""

import re
from collections.abc import Iterator
from typing import Any

from ekspath.catalog.bottlerocket import KUBELET_FIELDS
from ekspath.catalog.kubelet import DURATION, GATED_FIELDS, SIGNALS, config_shape, default_config
from ekspath.catalog.versions import minor
from ekspath.checks.registry import Problem, Problems
from ekspath.plan.kubelet import configuration
from ekspath.plan.node_group import GroupPlan
from ekspath.spec.unknown import is_known

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


def _number(value: Any) -> float:
    """A number, or a duration in seconds. Anything else is NaN, for which no comparison holds."""
    if DURATION.accepts(value):
        return sum(float(count) * _SECONDS[unit] for count, unit in re.findall(r"([\d.]+)([^\d.]+)", value))
    return float(value) if re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value)) else float("nan")


def _conflicts(config: dict[str, Any], version: int) -> Iterator[tuple[str, str, str]]:
    """kubelet's rules between fields. Each gives the fields, and then a fault and its fix that name them by number."""

    def number(field: str) -> float:
        return _number(config.get(field) or 0)

    soft, periods = config.get("evictionSoft"), config.get("evictionSoftGracePeriod") or {}
    for signal, threshold in soft.items() if isinstance(soft, dict) and isinstance(periods, dict) else ():
        if signal in SIGNALS and signal not in periods and threshold not in ("0%", "100%", None):
            fault = f"{{0}} for {signal} and no grace period"
            yield "evictionSoft evictionSoftGracePeriod", fault, "give that signal a duration in {1}."
    if _number(config["imageGCLowThresholdPercent"]) >= _number(config["imageGCHighThresholdPercent"]):
        fix = "set both, the first below the second; the defaults are 80 and 85."
        yield "imageGCLowThresholdPercent imageGCHighThresholdPercent", "{0} at or above {1}", fix
    if 0 < number("imageMaximumGCAge") <= number("imageMinimumGCAge"):
        yield "imageMaximumGCAge imageMinimumGCAge", "{0} at or below {1}", "raise the first, or lower the second."
    if number("shutdownGracePeriodCriticalPods") > number("shutdownGracePeriod"):
        fix = "set both; the time for critical pods is a part of the whole."
        yield "shutdownGracePeriodCriticalPods shutdownGracePeriod", "{0} above {1}", fix
    if config.get("shutdownGracePeriodByPodPriority") and number("shutdownGracePeriod") > 0:
        fix = "set {1} and {2} to 0s."
        yield "shutdownGracePeriodByPodPriority shutdownGracePeriod shutdownGracePeriodCriticalPods", "{0} and {1}", fix
    if config.get("reservedSystemCPUs") and (config.get("kubeReservedCgroup") or config.get("systemReservedCgroup")):
        fault = "{0} and a reserved cgroup, which AL2023 has by default"
        yield "reservedSystemCPUs kubeReservedCgroup systemReservedCgroup", fault, 'set {1} and {2} to "".'
    if config.get("serializeImagePulls") is True and number("maxParallelImagePulls") > 1:
        yield "serializeImagePulls maxParallelImagePulls", "{0} and {1} above 1", "remove one of them."
    enforced = config.get("enforceNodeAllocatable")
    if isinstance(enforced, list) and "none" in enforced and len(enforced) > 1:
        yield "enforceNodeAllocatable", "`none` beside other items in {0}", "remove `none`."
    gates = config.get("featureGates") or {}
    for field, (gate, on_from) in GATED_FIELDS.items() if isinstance(gates, dict) else ():
        # The default quota period needs no gate, and a field that this version lacks is ignored.
        used = config.get(field) and number(field) != _number("100ms") and field in config_shape(version).fields
        if used and not gates.get(gate, version >= on_from or gates.get("AllAlpha") or gates.get("AllBeta")):
            yield f"{field} featureGates", f"{{0}} while the feature gate {gate} is off", "turn it on in {1}."


def conflicts(group: GroupPlan) -> Problems:
    """A problem for each of kubelet's rules that the group's settings break, with its image's defaults under them."""
    given, version, family = configuration(group), minor(group.version), group.spec.os.family
    # A team's own image may have other defaults than AL2023's.
    defaults = default_config("" if group.has_custom_image else family, version)
    config = defaults | {field: each.value for field, each in given.items()}
    spelling = {field: key for key, field in KUBELET_FIELDS.items()} if family == "bottlerocket" else {}
    for fields, fault, fix in _conflicts(config, version):
        involved = [given[field] for field in fields.split() if field in given]
        names = [f"`{given[each].name if each in given else spelling.get(each, each)}`" for each in fields.split()]
        if involved and all(is_known(each.value) for each in involved):
            message = f"kubelet does not start with {fault.format(*names)}, so no node would join."
            yield Problem(involved[0].path, message, fix.format(*names))
