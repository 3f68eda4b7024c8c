"""Makes `aws eks get-token` sign as the AWS provider does. By itself it knows nothing of Pulumi's settings."""

import json
import sys
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import pulumi
from pulumi.runtime import invoke_async
from pydantic.alias_generators import to_camel, to_snake

_VARIABLES = {"accessKey": "AWS_ACCESS_KEY_ID", "secretKey": "AWS_SECRET_ACCESS_KEY", "token": "AWS_SESSION_TOKEN"}
# The CLI would pair these with the provider's keys if it inherited them. It takes an empty variable as unset.
_SESSION = ("AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_CREDENTIAL_EXPIRATION")
_FILES = {"sharedConfigFiles": "AWS_CONFIG_FILE", "sharedCredentialsFiles": "AWS_SHARED_CREDENTIALS_FILE"}
_DOCUMENTS = (*_FILES, "assumeRoles", "assumeRoleWithWebIdentity")
# What `aws eks get-token --role-arn` calls its session.
_SESSION_NAME = "EKSGetTokenAuth"


@dataclass(frozen=True)
class TokenCommand:
    """What `aws eks get-token` needs besides the cluster. `obstacle` says why it cannot be done."""

    arguments: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    roles: list[dict[str, Any]] = field(default_factory=list)
    """The AssumeRole requests to make first, in order."""
    obstacle: str | None = None

    @property
    def needs_script(self) -> bool:
        """`--role-arn` takes one ARN and nothing else.

        A profile could say more, but it would have to be in a file, and a refresh runs no program that could write one.
        """
        plain = [{"RoleArn": role["RoleArn"], "RoleSessionName": _SESSION_NAME} for role in self.roles[:1]]
        return self.roles != plain

    @property
    def holds_secret(self) -> bool:
        """An external ID or a session tag may have been set as a secret."""
        return _VARIABLES["secretKey"] in self.environment or self.needs_script

    def for_cluster(self, name: str, region: str) -> tuple[list[str], dict[str, str]]:
        """The command line and its variables."""
        # The user's own config may ask for another output format.
        get_token = ["eks", "get-token", "--cluster-name", name, "--region", region, "--output", "json"]
        if not self.needs_script:
            role = ["--role-arn", self.roles[0]["RoleArn"]] if self.roles else []
            return ["aws", *get_token, *self.arguments, *role], self.environment
        script = files("ekspath.account").joinpath("assume_roles.py").read_text(encoding="utf-8")
        settings = json.dumps({"arguments": self.arguments, "region": region, "roles": self.roles}, sort_keys=True)
        python = "python" if sys.platform == "win32" else "python3"
        return [python, "-I", "-c", script, *get_token], self.environment | {"EKSPATH_SIGN_IN": settings}


async def _settings(provider: pulumi.ProviderResource | None) -> dict[str, Any]:
    given: pulumi.Config | dict[str, Any] = pulumi.Config("aws")
    if provider:
        # A provider object has attributes only for the settings that are plain text. The engine has them all.
        resource = await invoke_async("pulumi:pulumi:getResource", {"urn": await provider.urn.future()})
        given = resource["state"]
    return {key: _decoded(key, given.get(key)) for key in ("profile", *_VARIABLES, *_DOCUMENTS)}


def _decoded(key: str, value: object) -> Any:
    return json.loads(value) if key in _DOCUMENTS and isinstance(value, str) else value


def _camel_case(block: dict[str, Any]) -> dict[str, Any]:
    """A provider that was given dictionaries keeps their keys in snake case."""
    return {to_camel(to_snake(name)): value for name, value in block.items()}


def _text(value: object) -> str:
    """YAML reads an unquoted ID as a number, and the provider takes that as text."""
    return value if isinstance(value, str) else json.dumps(value)


def _request(role: dict[str, Any]) -> dict[str, Any]:
    """All that a trust policy or a Kubernetes user name can depend on. A token needs no permissions and little time."""
    request = {
        "RoleArn": role["roleArn"],
        "RoleSessionName": _text(role.get("sessionName") or _SESSION_NAME),
        "ExternalId": _text(role.get("externalId") or ""),
        "SourceIdentity": _text(role.get("sourceIdentity") or ""),
        "Tags": [{"Key": key, "Value": _text(value)} for key, value in sorted((role.get("tags") or {}).items())],
        "TransitiveTagKeys": sorted(role.get("transitiveTagKeys") or ()),
    }
    return {key: value for key, value in request.items() if value}


async def token_command(provider: pulumi.ProviderResource | None) -> TokenCommand:
    settings = await _settings(provider)
    roles = [_request(role) for role in map(_camel_case, settings["assumeRoles"] or ()) if role.get("roleArn")]
    web = _camel_case(settings["assumeRoleWithWebIdentity"] or {})
    environment = {name: settings[key] for key, name in _VARIABLES.items() if settings[key]}
    if web.get("webIdentityTokenFile"):
        environment = {
            # The CLI would prefer inherited keys, and the provider does not.
            "AWS_ACCESS_KEY_ID": "",
            "AWS_ROLE_ARN": web["roleArn"],
            "AWS_WEB_IDENTITY_TOKEN_FILE": web["webIdentityTokenFile"],
        } | ({"AWS_ROLE_SESSION_NAME": _text(web["sessionName"])} if web.get("sessionName") else {})
    elif environment:
        environment = dict.fromkeys(_SESSION, "") | environment
    # The flag would override an identity in the environment, where the provider lets its own settings win.
    arguments = ["--profile", settings["profile"]] if settings["profile"] and not environment else []
    environment |= {name: settings[key][0] for key, name in _FILES.items() if settings[key]}
    obstacles = {
        "is given a web identity token as text": bool(web.get("webIdentityToken")),
        "reads several config or credentials files": any(len(settings[key] or ()) > 1 for key in _FILES),
    }
    return TokenCommand(arguments, environment, roles, next((text for text, holds in obstacles.items() if holds), None))
