"""Who an IAM principal is in a cluster: by access entry, by aws-auth, or by having created it."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube.aws_auth import AwsAuth, without_path

MASTERS = "system:masters"


@dataclass(frozen=True)
class Principal:
    arn: str
    """As STS reports it: for a role, the session's ARN."""
    principal_arn: str
    unique_id: str
    session_name: str = ""
    access_key_id: str = ""
    private_dns_name: str = ""

    @property
    def account(self) -> str:
        return self.principal_arn.split(":")[4]

    @property
    def canonical_arn(self) -> str:
        """A session does not show its role's path, so aws-auth can only match the role without it."""
        return without_path(self.principal_arn) if ":role/" in self.principal_arn else self.principal_arn


@dataclass
class Entry:
    doc: Json
    unique_id: str | None
    """None for a principal of another account, which the sandbox cannot look up."""
    policies: dict[str, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class User:
    name: str
    groups: tuple[str, ...]
    policies: tuple[Json, ...] = ()

    def policies_in(self, namespace: str) -> list[str]:
        """The names of the access policies that hold in a namespace, or outside any if it is empty."""
        return [
            policy["policyArn"].rpartition("/")[2]
            for policy in self.policies
            if policy["accessScope"]["type"] == "cluster"
            or (namespace and any(fnmatchcase(namespace, name) for name in policy["accessScope"]["namespaces"]))
        ]


@dataclass
class Access:
    cluster_name: str
    mode: str
    creator: Principal
    entries: dict[str, Entry] = field(default_factory=dict)

    @property
    def uses_entries(self) -> bool:
        return self.mode != "CONFIG_MAP"

    @property
    def uses_aws_auth(self) -> bool:
        return self.mode != "API"

    def admit(self, principal: Principal, aws_auth: AwsAuth) -> User | None:
        entry = self.entries.get(principal.principal_arn)
        if entry and entry.unique_id in (None, principal.unique_id):
            return _user(principal, entry.doc["username"], entry.doc["kubernetesGroups"], *entry.policies.values())
        if not self.uses_entries and principal.canonical_arn == self.creator.canonical_arn:
            return User("kubernetes-admin", (MASTERS,))
        if not self.uses_aws_auth:
            return None
        if mapping := aws_auth.mappings.get(principal.canonical_arn.lower()):
            return _user(principal, mapping.get("username") or principal.canonical_arn, mapping.get("groups") or [])
        return User(principal.canonical_arn, ()) if principal.account in aws_auth.accounts else None


def _user(principal: Principal, name: str, groups: list[str], *policies: Json) -> User:
    values = {
        "{{AccountID}}": principal.account,
        "{{SessionName}}": principal.session_name.replace("@", "-"),
        "{{SessionNameRaw}}": principal.session_name,
        "{{EC2PrivateDNSName}}": principal.private_dns_name,
        "{{AccessKeyID}}": principal.access_key_id,
    }

    def render(template: str) -> str:
        for placeholder, value in values.items():
            template = template.replace(placeholder, value)
        return template

    return User(render(str(name)), tuple(render(str(group)) for group in groups), policies)
