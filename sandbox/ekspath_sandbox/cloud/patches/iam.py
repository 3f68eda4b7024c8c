"""IAM: edits that moto lacks or gets wrong, and the limits on the size of policies."""

from moto.iam.models import SERVICE_NAME_CONVERSION

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.documents import Json

_MANAGED_POLICY_LIMIT = 6144
_INLINE_POLICIES_LIMIT = 10240
_TRUST_POLICY_LIMIT = 2048

SERVICE_NAME_CONVERSION["spot"] = "EC2Spot"


@handles("iam", "UpdateRole")
def _keep_what_is_not_named(call: Call) -> Json:
    role = call.iam.get_role(call.params["RoleName"])
    call.params.setdefault("Description", role.description)
    call.params.setdefault("MaxSessionDuration", role.max_session_duration)
    return call.proceed()


@handles("iam", "AddClientIDToOpenIDConnectProvider", "RemoveClientIDFromOpenIDConnectProvider")
def _edit_client_ids(call: Call) -> Json:
    provider = call.iam.get_open_id_connect_provider(call.params["OpenIDConnectProviderArn"])
    provider.client_id_list = [each for each in provider.client_id_list if each != call.params["ClientID"]]
    if call.operation.startswith("Add"):
        provider.client_id_list.append(call.params["ClientID"])
    return {}


@handles("iam", "CreatePolicy", "CreatePolicyVersion")
def _limit_managed_policy(call: Call) -> Json:
    if _size(call.params["PolicyDocument"]) > _MANAGED_POLICY_LIMIT:
        raise AwsError("LimitExceeded", f"Cannot exceed quota for PolicySize: {_MANAGED_POLICY_LIMIT}")
    return call.proceed()


@handles("iam", "PutRolePolicy")
def _limit_inline_policies(call: Call) -> Json:
    role = call.iam.get_role(call.params["RoleName"])
    policies = role.policies | {call.params["PolicyName"]: call.params["PolicyDocument"]}
    if sum(map(_size, policies.values())) > _INLINE_POLICIES_LIMIT:
        message = f"Maximum policy size of {_INLINE_POLICIES_LIMIT} bytes exceeded for role {role.name}"
        raise AwsError("LimitExceeded", message)
    return call.proceed()


@handles("iam", "CreateRole", "UpdateAssumeRolePolicy")
def _limit_trust_policy(call: Call) -> Json:
    if _size(call.params.get("AssumeRolePolicyDocument") or call.params["PolicyDocument"]) > _TRUST_POLICY_LIMIT:
        raise AwsError("LimitExceeded", f"Cannot exceed quota for ACLSizePerRole: {_TRUST_POLICY_LIMIT}")
    return call.proceed()


def _size(policy: str) -> int:
    """IAM does not count white space."""
    return len("".join(policy.split()))
