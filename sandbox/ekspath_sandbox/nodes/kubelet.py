"""What kubelet makes of its flags."""

import re
import subprocess
from functools import cache
from pathlib import Path

from ekspath_sandbox.documents import Json
from ekspath_sandbox.nodes.errors import need

_NAME = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_KEY = re.compile(
    rf"((?=[^/]{{1,253}}/)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?{_NAME}", re.ASCII
)
_VALUE = re.compile(f"({_NAME})?", re.ASCII)
_RESERVED = re.compile(r"(.*\.)?(kubernetes|k8s)\.io/.*")
_EXCEPTED = re.compile(
    r"(.*\.)?(node|kubelet)\.kubernetes\.io/.*"
    r"|kubernetes\.io/(hostname|os|arch)"
    r"|beta\.kubernetes\.io/(os|arch|instance-type)"
    r"|(topology|failure-domain\.beta)\.kubernetes\.io/(zone|region)"
)
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
_COMMON_FLAGS = {"node-labels", "register-with-taints", "max-pods"}


def options(flags: list[str], program: Path) -> dict[str, list[str]]:
    """The values of each flag. kubelet does not start with a flag that it does not know."""
    found: dict[str, list[str]] = {}
    words = list(flags)
    while words:
        word = words.pop(0)
        need(word.startswith("-"), "kubelet", f"kubelet takes no argument {word}")
        name, equals, value = word.lstrip("-").partition("=")
        name = name.replace("_", "-")
        need(name in _COMMON_FLAGS or name in _known_flags(program), "kubelet", f"kubelet has no flag --{name}")
        if not equals and words and not words[0].startswith("-"):
            value = words.pop(0)
        found.setdefault(name, []).append(value.strip("\"'"))
    return found


def labels(values: list[str], managed: dict[str, str]) -> dict[str, str]:
    pairs = [item.partition("=") for value in values for item in value.split(",") if item]
    need(all(equals for _, equals, _ in pairs), "labels", "each of --node-labels must be key=value")
    found = {key: value for key, _, value in pairs} | managed
    for key, value in found.items():
        need(_KEY.fullmatch(key) and _VALUE.fullmatch(value), "labels", f"{key}={value} is not a valid label")
        need(not _RESERVED.fullmatch(key) or _EXCEPTED.fullmatch(key), "labels", f"kubelet may not set the label {key}")
    return found


def taints(values: list[str], configured: list[Json], managed: list[Json]) -> list[Json]:
    found = [*configured, *(taint | {"effect": _EFFECTS[taint["effect"]]} for taint in managed)]
    for item in filter(None, ",".join(values).split(",")):
        pair, _, effect = item.rpartition(":")
        key, _, value = pair.partition("=")
        found.append({"key": key, "value": value, "effect": effect})
    for taint in found:
        well_formed = _KEY.fullmatch(taint.get("key", "")) and _VALUE.fullmatch(taint.get("value", ""))
        need(well_formed and taint.get("effect") in _EFFECTS.values(), "taints", f"{taint} is not a valid taint")
    return list({(taint["key"], taint["effect"]): taint for taint in found}.values())


@cache
def _known_flags(program: Path) -> set[str]:
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"^\s+(?:-\w, )?--([\w-]+)", usage, re.MULTILINE))
