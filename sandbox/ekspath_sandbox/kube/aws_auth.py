"""The aws-auth ConfigMap: read as the authenticator reads it, and edited as EKS edits it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import yaml

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube.client import Client, KubeError

_CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
_PATH = f"{_CONFIG_MAPS}/aws-auth"


@dataclass(frozen=True)
class AwsAuth:
    """A key that does not parse maps nobody, and is named in `broken`."""

    mappings: dict[str, Json] = field(default_factory=dict)
    accounts: frozenset[str] = frozenset()
    broken: tuple[str, ...] = ()


def without_path(role_arn: str) -> str:
    return f"{role_arn.partition('/')[0]}/{role_arn.rpartition('/')[2]}"


def read(client: Client) -> AwsAuth:
    return _of(client.get(_PATH) or {})


def watch(client: Client) -> Iterator[tuple[int, AwsAuth]]:
    """Each state that the ConfigMap passes through, however briefly, with its revision."""
    for event in client.watch(_CONFIG_MAPS, "metadata.name=aws-auth"):
        if event["type"] != "ERROR":
            revision = int(event["object"]["metadata"]["resourceVersion"])
            yield revision, AwsAuth() if event["type"] == "DELETED" else _of(event["object"])


def add_role(client: Client, role_arn: str, username: str, groups: tuple[str, ...]) -> None:
    mapping = {"rolearn": without_path(role_arn), "username": username, "groups": list(groups)}

    def add(roles: list[Json]) -> list[Json]:
        return roles if any(role.get("rolearn") == mapping["rolearn"] for role in roles) else [*roles, mapping]

    _edit_roles(client, add)


def remove_role(client: Client, role_arn: str) -> None:
    _edit_roles(client, lambda roles: [role for role in roles if role.get("rolearn") != without_path(role_arn)])


def _edit_roles(client: Client, edit: Callable[[list[Json]], list[Json]]) -> None:
    """EKS rewrites the whole of mapRoles, and so takes that field from whoever applied it."""
    while True:
        current = client.get(_PATH)
        body = current or {"metadata": {"name": "aws-auth"}}
        roles = _items(body.get("data", {}).get("mapRoles", ""), dict)
        if roles is None or (edited := edit(roles)) == roles:
            return
        body["data"] = body.get("data", {}) | {"mapRoles": yaml.safe_dump(edited)}
        method, path = ("PUT", _PATH) if current else ("POST", _CONFIG_MAPS)
        try:
            client.call(method, f"{path}?fieldManager=vpcLambda", body)
        except KubeError as error:
            if error.status != 409:
                raise
        else:
            return


def _of(config_map: Json) -> AwsAuth:
    data = config_map.get("data", {})
    return _parse(data.get("mapRoles", ""), data.get("mapUsers", ""), data.get("mapAccounts", ""))


@lru_cache(maxsize=32)
def _parse(map_roles: str, map_users: str, map_accounts: str) -> AwsAuth:
    roles, users, accounts = _items(map_roles, dict), _items(map_users, dict), _items(map_accounts, str)
    keys = {"mapRoles": roles, "mapUsers": users, "mapAccounts": accounts}
    return AwsAuth(
        mappings={str(role.get("rolearn")).lower(): role for role in roles or ()}
        | {str(user.get("userarn")).lower(): user for user in users or ()},
        accounts=frozenset(accounts or ()),
        broken=tuple(key for key, items in keys.items() if items is None),
    )


def _items(text: str, kind: type) -> list[Any] | None:
    try:
        items = yaml.load(text, yaml.CBaseLoader) or []
    except yaml.YAMLError:
        return None
    return items if isinstance(items, list) and all(isinstance(item, kind) for item in items) else None
