"""The provider settings that are refused before terraform-provider-aws sees them."""

from typing import Any

from ekspath_sandbox.plugins.aws.terraform import ProviderError


def check_settings(settings: dict[str, Any]) -> None:
    if settings.get("endpoints"):
        raise ProviderError("endpoints: the sandbox sends every call to itself, so remove this setting")
    # The official plugin first tries the credentials itself, and for that it reads only `roleArn`. The Python SDK
    # renames the fields of ProviderAssumeRoleArgs, but sends the keys of a dictionary as they were typed.
    roles = settings.get("assumeRoles")
    if settings.get("skipCredentialsValidation") or not isinstance(roles, list):
        return
    for number, role in enumerate(roles, 1):
        if isinstance(role, dict) and not role.get("roleArn"):
            raise ProviderError(
                "unable to validate AWS credentials.\n"
                f"Details: Cannot assume IAM Role. IAM Role ARN not set in assume role {number} of {len(roles)}"
            )
