"""Enough of IAM's policy language to tell whether a role can do its job. Resources are not compared."""

import json
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from moto.iam.models import iam_backends

from ekspath_sandbox.documents import Json, as_list

Context = Mapping[str, str | None]
"""The condition keys of a request. None says that the request lacks the key."""

_EC2_PRINCIPALS = {"aws-cn": "ec2.amazonaws.com.cn", "aws-iso": "ec2.c2s.ic.gov", "aws-iso-b": "ec2.sc2s.sgov.gov"}


def trusts(
    role: Any,
    principal: str,
    action: str = "sts:AssumeRole",
    context: Context | None = None,
    aliases: Iterable[str] = (),
) -> bool:
    """Only the conditions on keys in `context` are evaluated. `aliases` are other names for the principal."""
    names, known = {"*", principal, *aliases}, {key.lower(): value for key, value in (context or {}).items()}
    if principal == "ec2.amazonaws.com":
        names.add(_EC2_PRINCIPALS.get(role.partition, principal))
    statements = _statements([role.assume_role_policy_document], action)
    return _grants((each for each in statements if names & _principals(each)), known)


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


def _grants(statements: Iterable[Json], context: Context | None = None) -> bool:
    """A condition that cannot be evaluated gets the benefit of the doubt: it allows, and it does not deny."""
    effects = {
        each["Effect"]
        for each in statements
        if all(
            _holds(operator, as_list(wanted), context[key.lower()])
            if context and key.lower() in context
            else each["Effect"] == "Allow"
            for operator, tests in each.get("Condition", {}).items()
            for key, wanted in tests.items()
        )
    }
    return effects == {"Allow"}


def _principals(statement: Json) -> set[str]:
    principal = statement.get("Principal", {})
    return (
        {principal} if isinstance(principal, str) else {name for names in principal.values() for name in as_list(names)}
    )


def _holds(operator: str, wanted: list[Any], value: str | None) -> bool:
    if operator == "Null":
        return (str(wanted[0]).lower() == "true") == (value is None)
    if value is None:
        return "Not" in operator or operator.endswith("IfExists")
    if "IgnoreCase" in operator:
        value, wanted = value.lower(), [each.lower() for each in wanted]
    has_wildcards = "Like" in operator or operator.startswith("Arn")
    return any(fnmatchcase(value, each) if has_wildcards else value == each for each in wanted) != ("Not" in operator)
