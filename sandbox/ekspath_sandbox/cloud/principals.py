"""Roles and users that can call the cloud, and the two STS calls that concern them.

Identity policies are not evaluated: a principal may do everything, unless it was made read-only.
"""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from moto.iam.models import iam_backends

from ekspath_sandbox.cloud.calls import LOCK, AwsError, Call, handles
from ekspath_sandbox.cloud.identity import ACCOUNT, Identity, issue
from ekspath_sandbox.documents import Json, as_list

_ARN = re.compile(
    rf"arn:(?P<partition>aws|aws-cn|aws-us-gov):iam::{ACCOUNT}:(?P<kind>role|user)(?P<path>/|/.+/)(?P<name>[\w+=,.@-]+)"
)
_READING = ("Describe", "Get", "List", "Search", "Lookup", "Filter", "Simulate", "AssumeRole")

provided: set[str] = set()
"""The ARNs of the principals that the sandbox made, which belong to the empty account."""

_read_only: set[str] = set()


def credentials(arn: str, *, read_only: bool = False) -> dict[str, str]:
    """Keys for a role or user, which is created if IAM lacks it. Anyone in the account may assume such a role."""
    if not (parts := _ARN.fullmatch(arn)):
        raise ValueError(f"{arn} is not the ARN of a role or user in account {ACCOUNT}.")
    with LOCK:
        iam: Any = iam_backends[ACCOUNT][parts["partition"]]
        existing = [*iam.roles.values(), *iam.users.values()]
        principal = next((each for each in existing if each.arn == arn), None) or _create(iam, parts)
    (_read_only.add if read_only else _read_only.discard)(principal.id)
    access_key_id, secret = issue(Identity(arn, principal.id, "sandbox" if parts["kind"] == "role" else None))
    return {"access_key_id": access_key_id, "secret_access_key": secret}


def is_changing(operation: str) -> bool:
    return not operation.startswith(_READING)


def authorise(caller: Identity, service: str, operation: str) -> None:
    """Refuse a changing call from a read-only principal."""
    if caller.unique_id in _read_only and is_changing(operation):
        codes = {"ec2": "UnauthorizedOperation", **dict.fromkeys(("autoscaling", "iam", "sqs", "sts"), "AccessDenied")}
        raise AwsError(
            codes.get(service, "AccessDeniedException"),
            f"User: {caller.arn} is not authorized to perform: {service}:{operation}",
        )


def _create(iam: Any, parts: re.Match[str]) -> Any:
    provided.add(parts.string)
    if parts["kind"] == "user":
        return iam.create_user(iam.region_name, parts["name"], parts["path"])
    account = {"AWS": f"arn:{parts['partition']}:iam::{ACCOUNT}:root"}
    statement = {"Effect": "Allow", "Principal": account, "Action": ["sts:AssumeRole", "sts:TagSession"]}
    trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    return iam.create_role(parts["name"], trust, parts["path"], None, "", [], "3600")


@handles("sts", "GetCallerIdentity")
def _get_caller_identity(call: Call) -> Json:
    assert call.caller
    return {"Account": call.caller.account, "Arn": call.caller.arn, "UserId": call.caller.user_id}


@handles("sts", "AssumeRole")
def _assume_role(call: Call) -> Json:
    assert call.caller
    arn = call.params["RoleArn"]
    role = next((each for each in call.iam.roles.values() if each.arn == arn), None)
    if role is None or not _trusts(role.assume_role_policy_document, call.caller, call.params.get("ExternalId")):
        raise AwsError(
            "AccessDenied", f"User: {call.caller.arn} is not authorized to perform: sts:AssumeRole on resource: {arn}"
        )
    session = Identity(arn, role.id, call.params["RoleSessionName"])
    access_key_id, secret = issue(session, temporary=True)
    return {
        "AssumedRoleUser": {"Arn": session.arn, "AssumedRoleId": session.user_id},
        "Credentials": {
            "AccessKeyId": access_key_id,
            "SecretAccessKey": secret,
            "SessionToken": f"session-of-{access_key_id}",
            "Expiration": datetime.now(UTC) + timedelta(seconds=call.params.get("DurationSeconds", 3600)),
        },
    }


def _trusts(policy: str, caller: Identity, external_id: str | None) -> bool:
    root = f"{caller.principal_arn.rsplit(':', 1)[0]}:root"
    names = {"*", caller.account, root, caller.principal_arn, caller.arn}
    effects = set()
    for statement in as_list(json.loads(policy)["Statement"]):
        principal = statement.get("Principal", {})
        trusted = as_list(principal.get("AWS", []) if isinstance(principal, dict) else principal)
        expected = statement.get("Condition", {}).get("StringEquals", {}).get("sts:ExternalId", external_id)
        assumes = {"sts:AssumeRole", "sts:*", "*"}.intersection(as_list(statement.get("Action", [])))
        if assumes and names.intersection(trusted) and external_id in as_list(expected):
            effects.add(statement["Effect"])
    return effects == {"Allow"}
