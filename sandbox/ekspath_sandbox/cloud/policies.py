"""Enough of IAM's policy language to tell whether a role can do its job. Resources are not compared."""

import json
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from moto.iam.models import iam_backends

from ekspath_sandbox.documents import Json, as_list


def trusts(role: Any, principal: str, action: str = "sts:AssumeRole", context: dict[str, str] | None = None) -> bool:
    """Only the conditions on keys in `context` are evaluated."""
    names = {"*", principal}
    if (role.partition, principal) == ("aws-cn", "ec2.amazonaws.com"):
        names.add("ec2.amazonaws.com.cn")
    return _grants(
        statement
        for statement in _statements([role.assume_role_policy_document], action)
        if names & _principals(statement) and _holds(statement.get("Condition", {}), context or {})
    )


def lacking(role: Any, *actions: str) -> list[str]:
    """Those actions that the role's policies, or its permissions boundary, do not allow."""
    layers = [[*role.policies.values(), *map(_document, role.managed_policies.values())]]
    if boundary := iam_backends[role.account_id][role.partition].managed_policies.get(role.permissions_boundary_arn):
        layers.append([_document(boundary)])
    return [action for action in actions if not all(_grants(_statements(layer, action)) for layer in layers)]


def key_admits(key: Any, role_name: str, action: str) -> bool:
    """Whether a KMS key's policy or a grant names a role that has no such permission of its own."""
    granted = (grant.operations for grant in key.grants.values() if grant.grantee_principal.endswith(role_name))
    return any(action.removeprefix("kms:") in operations for operations in granted) or _grants(
        statement
        for statement in _statements([key.policy], action)
        if any(principal == "*" or principal.endswith(role_name) for principal in _principals(statement))
    )


def _document(policy: Any) -> Any:
    return next(version.document for version in policy.versions if version.is_default)


def _statements(documents: Iterable[Any], action: str) -> list[Json]:
    def matches(patterns: Any) -> bool:
        return any(fnmatchcase(action.lower(), pattern.lower()) for pattern in as_list(patterns))

    return [
        statement
        for document in documents
        for statement in as_list((json.loads(document) if isinstance(document, str) else document)["Statement"])
        if (matches(statement["Action"]) if "Action" in statement else not matches(statement["NotAction"]))
    ]


def _grants(statements: Iterable[Json]) -> bool:
    """A denial counts only if it has no condition."""
    effects = {each["Effect"] for each in statements if each["Effect"] == "Allow" or "Condition" not in each}
    return effects == {"Allow"}


def _principals(statement: Json) -> set[str]:
    principal = statement.get("Principal", {})
    return (
        {principal} if isinstance(principal, str) else {name for names in principal.values() for name in as_list(names)}
    )


def _holds(conditions: Json, context: dict[str, str]) -> bool:
    return all(
        any(fnmatchcase(context[key], each) if "Like" in operator else context[key] == each for each in as_list(wanted))
        != ("Not" in operator)
        for operator, tests in conditions.items()
        for key, wanted in tests.items()
        if key in context
    )
