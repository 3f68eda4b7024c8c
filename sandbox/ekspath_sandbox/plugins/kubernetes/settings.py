"""The provider's settings: which cluster they select, and which edits of them replace the provider."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from ekspath_sandbox.documents import Json
from ekspath_sandbox.plugins.host import UNKNOWN

_SELECTORS = ("kubeconfig", "context", "cluster")
_IRREGULAR_VARIABLES = {"enableConfigMapMutable": "ENABLE_CONFIGMAP_MUTABLE"}


class UnreachableError(Exception):
    """The settings lead to no cluster that answers."""


def flag(settings: Json, name: str, *, default: bool = False) -> bool:
    """A switch, from the settings or else from its `PULUMI_K8S_` variable."""
    variable = _IRREGULAR_VARIABLES.get(name) or re.sub("(?=[A-Z])", "_", name).upper()
    return settings.get(name, os.environ.get(f"PULUMI_K8S_{variable}", default)) in (True, "true")


def select(settings: Json) -> tuple[Json, Json, Json]:
    """The active context, cluster and user. With no kubeconfig given, they silently come from the ambient one."""
    ambient = os.environ.get("KUBECONFIG") or "~/.kube/config"
    sources = [settings["kubeconfig"]] if settings.get("kubeconfig") else ambient.split(os.pathsep)
    try:
        configs = [_load(source, must_exist=bool(settings.get("kubeconfig"))) for source in sources]
        current = settings.get("context") or next(filter(None, (each.get("current-context") for each in configs)), "")
        context = _named(configs, "context", current)
        cluster = _named(configs, "cluster", settings.get("cluster") or context.get("cluster"))
        user = _named(configs, "user", context.get("user"))
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise UnreachableError(f"failed to parse kubeconfig data in `kubernetes:config:kubeconfig`: {error}") from error
    if "server" not in cluster:
        raise UnreachableError("unable to load Kubernetes client configuration: no configuration has been provided")
    return context, cluster, user


def replacing(olds: Json, news: Json) -> list[str]:
    """The settings whose change replaces the provider, and with it every object that it manages."""
    old_identifier, new_identifier = olds.get("clusterIdentifier"), news.get("clusterIdentifier")
    if None not in (old_identifier, new_identifier):
        return [] if old_identifier == new_identifier else ["clusterIdentifier"]
    if unknown := [key for key in _SELECTORS if news.get(key) == UNKNOWN]:
        return unknown
    try:
        moved = all(each.get("kubeconfig") for each in (olds, news)) and select(olds)[1] != select(news)[1]
    except UnreachableError:
        return []
    return [key for key in _SELECTORS if moved and olds.get(key) != news.get(key)]


def _load(path_or_text: str, *, must_exist: bool) -> Any:
    # os.path answers False for text that is too long to be a path, where pathlib raises.
    path = os.path.expanduser(path_or_text)  # noqa: PTH111
    if os.path.isfile(path):  # noqa: PTH113
        return yaml.safe_load(Path(path).read_text()) or {}
    return yaml.safe_load(path_or_text) if must_exist else {}


def _named(configs: list[Json], kind: str, name: str | None) -> Json:
    entries = (entry for config in configs for entry in config.get(f"{kind}s") or [])
    return next((entry[kind] or {} for entry in entries if entry["name"] == name), {})
