"""nodeadm's NodeConfig, in the user data of Amazon Linux 2023."""

import email
from collections.abc import Iterator
from typing import Any

import yaml

from ekspath_sandbox.documents import Json
from ekspath_sandbox.nodes.errors import need

# A type, a set of allowed values, a list with the shape of its items, or a mapping of the known fields.
_FIELDS: Json = {
    "apiVersion": {"node.eks.aws/v1alpha1"},
    "kind": {"NodeConfig"},
    "metadata": dict,
    "spec": {
        "cluster": dict.fromkeys(("name", "apiServerEndpoint", "certificateAuthority", "cidr", "id"), str)
        | {"enableOutpost": bool},
        "containerd": {"config": str, "baseRuntimeSpec": dict},
        "instance": {
            "localStorage": {
                "strategy": {"RAID0", "RAID10", "Mount"},
                "mountPath": str,
                "disabledMounts": [{"Containerd", "PodLogs", "SOCI"}],
            },
            "storage": {"volumes": [{"device": str, "mountTargets": [str], "fsType": str}]},
            "environment": dict,
            "network": {"nameservers": [str], "domains": [str]},
        },
        "kubelet": {"config": dict, "flags": [str], "maxPodsExpression": str},
        "featureGates": {"InstanceIdNodeName": bool, "FastImagePull": bool},
    },
}


def specs(text: str, *, multipart_only: bool) -> list[Json]:
    """The `spec` of each NodeConfig, in order."""
    message = email.message_from_string(text)
    if message.get_content_maintype() == "multipart":
        parts = list(message.walk())
        need(not any(part.defects for part in parts), "user-data", "its MIME document is malformed")
        documents = [
            yaml.safe_load(payload)
            for part in parts
            if part.get_content_type() == "application/node.eks.aws"
            and isinstance(payload := part.get_payload(decode=True), bytes)
        ]
    else:
        need(not (text and multipart_only), "user-data", "User data was not in the MIME multipart format")
        documents = [yaml.safe_load(text)] if text else []
    for document in documents:
        problems = list(_problems(document, _FIELDS, "NodeConfig"))
        need(not problems, "user-data", "; ".join(problems))
        need({"apiVersion", "kind"} <= document.keys(), "user-data", "a NodeConfig needs apiVersion and kind")
    return [document.get("spec", {}) for document in documents]


def _problems(value: Any, shape: Any, path: str) -> Iterator[str]:
    """nodeadm would drop an unknown field silently. That is never what was meant, so here it is a failure."""
    kind: Any = shape if isinstance(shape, type) else type(shape)
    if isinstance(shape, set):
        if str(value) not in shape:
            yield f"{path} must be one of {sorted(shape)}"
    elif not isinstance(value, kind):
        yield f"{path} must be a {kind.__name__}"
    elif isinstance(shape, list):
        for item in value:
            yield from _problems(item, shape[0], f"{path}[]")
    elif isinstance(shape, dict):
        for key, item in value.items():
            yield from (
                _problems(item, shape[key], f"{path}.{key}") if key in shape else [f"nodeadm knows no {path}.{key}"]
            )
