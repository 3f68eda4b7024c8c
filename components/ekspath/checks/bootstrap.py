"""Checks of what goes into a node's user data."""

import json
import re
from collections.abc import Iterator
from typing import Any, cast

from ekspath.catalog.kubernetes import REMOVED_KUBELET_FLAGS
from ekspath.catalog.versions import minor
from ekspath.checks.labels import flag_values
from ekspath.checks.registry import Problem, Problems, each_group, error
from ekspath.plan.launch_template import bootstrap
from ekspath.plan.node_group import GroupPlan
from ekspath.plan.user_data import USER_DATA_LIMIT, Bootstrap, ClusterDetails, render
from ekspath.spec.unknown import fill_unknown

# As long as the real ones, which exist only once the cluster does.
_SAMPLE_CLUSTER = ClusterDetails(
    name="n" * 100, endpoint="e" * 90, certificate="c" * 1500, service_cidr="172.20.0.0/16"
)
_STARTS_KUBELET = re.compile(
    r"(?:(?:sudo|exec|bash|sh|then|do)\s+)*[\"']?"
    r"(?P<command>/etc/eks/bootstrap\.sh|(?:/usr/bin/)?nodeadm\s+init|systemctl\s+(?:re)?start\s+kubelet)"
    r"|(?:[\"'][^\"']*|\S*)(?P<windows>Start-EKSBootstrap\.ps1)",
    re.IGNORECASE,
)
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-?\s*[\"']?(\w+)")
_POWERSHELL_TAG = re.compile(r"</?(powershell|script|persist)>", re.IGNORECASE)
_OWN_SETTINGS = ("cluster-name", "api-server", "cluster-certificate")


def _commands(script: str) -> Iterator[str]:
    """Roughly what a script runs: neither its comments nor the files that it writes."""
    end_of_document = None
    for line in map(str.strip, script.splitlines()):
        if end_of_document:
            end_of_document = None if line == end_of_document else end_of_document
            continue
        code = line.partition("#")[0]
        yield from map(str.strip, re.split("[;&|]", code))
        end_of_document = match[1] if (match := _HERE_DOCUMENT.search(code)) else None


@error("script-invalid", each_group)
def script_invalid(group: GroupPlan) -> Problems:
    """A pre-bootstrap script would keep the node from joining."""
    script, path = group.spec.pre_bootstrap, group.path("preBootstrap")
    if not isinstance(script, str) or len(script) > USER_DATA_LIMIT:
        return
    for match in filter(None, map(_STARTS_KUBELET.match, _commands(script))):
        command = match["command"] or match["windows"]
        message = f"The node joins by itself after the script. `{command}` is missing or fails at that point."
        yield Problem(path, message, "remove that line; use `kubeletArgs`, `labels` and `taints` for its arguments.")
    if group.spec.os.is_windows and _POWERSHELL_TAG.search(script):
        yield Problem(path, "The script is put in a <powershell> block, which its own tags would end.", "remove them.")
    if re.match(r"\s*(MIME-Version:|Content-Type:|apiVersion:\s*node\.eks\.aws)", script):
        message = "This is whole user data, and would be run as a shell script."
        yield Problem(path, message, "give the script alone; use `kubeletConfig` and `kubeletArgs` for the rest.")


@error("kubelet-flag-invalid", each_group)
def kubelet_flag_invalid(group: GroupPlan) -> Problems:
    """kubelet does not start with a flag, or the flag undoes another option."""
    spec, path = group.spec, group.path("kubeletArgs")
    for index, flag in enumerate(spec.kubelet_args):
        if not (flag.startswith("-") and flag.isprintable()):
            yield Problem((*path, index), f"{flag!r} is not a flag.", "write each as one item, like `--max-pods=50`.")
        elif spec.os.is_windows and _POWERSHELL_TAG.search(flag):
            yield Problem((*path, index), "Its tag would end the node's <powershell> block.", "remove the tag.")
    for flag, removed in REMOVED_KUBELET_FLAGS.items():
        if flag_values(group, flag) and minor(group.version) >= removed:
            yield Problem(path, f"kubelet has not had {flag} since 1.{removed}, and stops on it.", "remove it.")
    overlaps = (("--register-with-taints", "taints", spec.taints), ("--max-pods", "maxPods", spec.max_pods))
    for flag, key, is_set in overlaps:
        if is_set and flag_values(group, flag):
            yield Problem(path, f"{flag} would undo `{key}`.", f"use `{key}` alone.")
    if spec.max_pods and "maxPods" in spec.kubelet_config:
        yield Problem(group.path("kubeletConfig", "maxPods"), "It would undo the group's `maxPods`.", "keep one.")


def _toml_obstacles(value: Any, merged_by_eks: bool) -> Iterator[str]:
    if value is None:
        yield "TOML has no empty value"
    elif isinstance(value, dict):
        for key, item in value.items():
            needs_quotes = not re.fullmatch(r"[\w-]+", key, re.ASCII)
            if merged_by_eks and ('"' in key or (isinstance(item, dict) and needs_quotes)):
                yield f"EKS cannot merge the key {key!r} into a managed group's settings"
            yield from _toml_obstacles(item, merged_by_eks)
    elif isinstance(value, list):
        if merged_by_eks and len(set(map(type, value))) > 1:
            yield "EKS cannot merge a list of mixed types into a managed group's settings"
        for item in value:
            yield from _toml_obstacles(item, merged_by_eks)
    elif merged_by_eks and isinstance(value, str) and '"' in value:
        yield "EKS cannot merge a value with double quotes into a managed group's settings"


@error("settings-invalid", each_group)
def settings_invalid(group: GroupPlan) -> Problems:
    """Bottlerocket settings cannot be written as TOML, or would cut the node off."""
    settings, path = group.spec.settings, group.path("settings")
    for obstacle in _toml_obstacles(fill_unknown(settings), not group.bootstraps_itself):
        yield Problem(path, f"{obstacle}.", "change or remove that setting.")
    if "settings" in settings:
        yield Problem(path, "These keys already go under `[settings]`.", "remove the inner `settings`.")
    kubernetes = settings.get("kubernetes")
    for key in _OWN_SETTINGS:
        if isinstance(kubernetes, dict) and key in kubernetes:
            yield Problem((*path, "kubernetes", key), "It would point the node away from this cluster.", "remove it.")


@error("user-data-too-large", each_group)
def user_data_too_large(group: GroupPlan) -> Problems:
    """A node's user data is over EC2's 16 KB."""
    node = cast(Bootstrap, fill_unknown(bootstrap(group)))
    # Rendering is slow, and cannot make this little text reach the limit.
    if len(json.dumps(node)) < USER_DATA_LIMIT // 8 or any(_toml_obstacles(node["settings"], False)):
        return
    # EKS adds about as much to a managed group's user data as the cluster's details take.
    size = len(render(node, _SAMPLE_CLUSTER).encode())
    if size > USER_DATA_LIMIT:
        message = f"With the bootstrap, the user data is about {size:,} bytes, and EC2 takes {USER_DATA_LIMIT:,}."
        path = group.path("preBootstrap") if node["script"] else group.path()
        yield Problem(path, message, "let a short script download the rest, or build it into an image.")
