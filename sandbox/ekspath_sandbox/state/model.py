"""What EKS remembers. Each `doc` is the resource as the API describes it."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube import aws_auth
from ekspath_sandbox.kube.access import Access
from ekspath_sandbox.kube.server import Server
from ekspath_sandbox.state.account import Account

BOOTSTRAPPED = ("vpc-cni", "kube-proxy", "coredns")


def minor(version: str) -> int:
    return int(version.split(".")[1])


def configuration(addon: Json) -> Json:
    """An add-on's configuration values, which may be JSON or YAML."""
    return yaml.safe_load(addon.get("configurationValues", "")) or {}


@dataclass
class Group:
    """A managed node group."""

    doc: Json
    template: Json
    """What its nodes launch from: the user's launch template data, if any."""
    image_id: str
    deadline: float
    """When EKS stops waiting for the first nodes."""
    source: Json
    """The ID and version of that template."""
    own_template_id: str = ""

    @property
    def scaling_group_name(self) -> str:
        return str(self.doc["resources"]["autoScalingGroups"][0]["name"])


@dataclass(frozen=True)
class Launch:
    """What one instance was started with."""

    instance: Any
    scaling_group: str
    subnet: Any
    instance_type: str
    image_id: str
    template: Json
    role: Any
    group: Group | None
    source: Json = field(default_factory=dict)
    """In a managed group: the ID and version of the user's launch template, if there is one."""


@dataclass
class Node:
    launch: Launch
    boots_at: float
    registration: Json | None = None
    """The Node object as last written, once it has joined."""
    joined_at_revision: int = 0
    ready: bool = False
    problem: tuple[str, str] | None = None
    """The rule that keeps it from joining or from being ready, and the reason."""
    has_access: bool = True

    @property
    def name(self) -> str:
        assert self.registration
        return str(self.registration["metadata"]["name"])


@dataclass
class Cluster:
    doc: Json
    account: Account
    access: Access
    kube: Server
    bootstraps_addons: bool
    upgraded_at: float = 0
    groups: dict[str, Group] = field(default_factory=dict)
    addons: dict[str, Json] = field(default_factory=dict)
    preserved: dict[str, Json] = field(default_factory=dict)
    """Add-ons that were deleted with their software left running."""
    associations: dict[str, Json] = field(default_factory=dict)
    profiles: dict[str, Json] = field(default_factory=dict)
    capabilities: dict[str, Json] = field(default_factory=dict)
    identity_providers: dict[str, Json] = field(default_factory=dict)
    updates: dict[str, tuple[str, Json]] = field(default_factory=dict)
    """By ID: the name of the group, add-on or capability that it changes, if any, and the update."""
    nodes: dict[str, Node] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.doc["name"])

    @property
    def version(self) -> str:
        return str(self.doc["version"])

    @property
    def vpc(self) -> Json:
        return dict(self.doc["resourcesVpcConfig"])

    @property
    def is_ipv6(self) -> bool:
        return "serviceIpv6Cidr" in self.doc["kubernetesNetworkConfig"]

    @property
    def service_cidr(self) -> str:
        return str(self.doc["kubernetesNetworkConfig"]["serviceIpv6Cidr" if self.is_ipv6 else "serviceIpv4Cidr"])

    @property
    def is_up(self) -> bool:
        return self.doc["status"] in ("ACTIVE", "UPDATING")

    def software(self, name: str) -> Json | None:
        """The add-on whose software runs in the cluster; an empty one for a copy that came with the cluster."""
        addon = self.addons.get(name)
        if addon and addon["status"] not in ("CREATING", "CREATE_FAILED"):
            return addon
        return self.preserved.get(name, {} if self.bootstraps_addons and name in BOOTSTRAPPED else None)

    def aws_auth(self) -> aws_auth.AwsAuth:
        return aws_auth.read(self.kube.client) if self.access.uses_aws_auth else aws_auth.AwsAuth()

    def resources(self) -> dict[str, Json]:
        """Everything that has an ARN, by ARN."""
        kinds = {
            "arn": [self.doc, *self.capabilities.values()],
            "nodegroupArn": [group.doc for group in self.groups.values()],
            "accessEntryArn": [entry.doc for entry in self.access.entries.values()],
            "addonArn": list(self.addons.values()),
            "associationArn": list(self.associations.values()),
            "fargateProfileArn": list(self.profiles.values()),
            "identityProviderConfigArn": list(self.identity_providers.values()),
        }
        return {doc[key]: doc for key, docs in kinds.items() for doc in docs}
