"""What this stack already has. A program cannot read its own state, so it finds its resources by their tags."""

from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from ipaddress import IPv4Network
from typing import Self

from ekspath.spec.access import AuthMode
from ekspath.spec.node_group import Kind


class Tag(StrEnum):
    """Tags that later runs read back. They are part of the stored format."""

    STACK = "ekspath:stack"
    COMPONENT = "ekspath:component"
    TIER = "ekspath:tier"
    GROUP = "ekspath:group"
    SIZE = "ekspath:size"
    ROLE = "ekspath:role"
    ROLE_ARN = "ekspath:role-arn"
    RETRY_OF = "ekspath:retry-of"
    PLACED = "ekspath:placed"
    TEMPLATE = "ekspath:template"
    TEMPLATE_VERSION = "ekspath:template-version"
    KEY = "ekspath:key"
    CREATOR = "ekspath:creator"
    KUBERNETES = "ekspath:kubernetes"
    VERSION = "ekspath:version"


MADE = "made"
"""The value of a mark for a role or key that ekspath made, where otherwise the user's ARN stands."""


@dataclass(frozen=True)
class Owner:
    """The stack, and the components in it that hold the network, the cluster and the groups."""

    stack: str = ""
    network: str = ""
    cluster: str = ""
    groups: str = ""


@dataclass(frozen=True)
class TemplateRecord:
    """What a group's launch template was made from. The group has it as a tag, which saves reading each template."""

    fingerprint: str = ""
    ami_type: str = ""
    version: str = ""
    release: str = ""
    image_id: str = ""

    def __str__(self) -> str:
        return " ".join(f"{key}={value}" for key, value in asdict(self).items() if value)

    @classmethod
    def parse(cls, text: str) -> Self:
        values = dict(word.partition("=")[::2] for word in text.split())
        return cls(*(values.get(each.name, "") for each in fields(cls)))


@dataclass(frozen=True)
class Subnet:
    id: str
    vpc_id: str
    zone_name: str
    zone_id: str
    cidr: IPv4Network
    free_addresses: int
    public_ips: bool
    assigns_ipv6: bool
    tier: str | None


@dataclass(frozen=True)
class LiveVpc:
    id: str
    cidr: IPv4Network
    has_ipv6: bool
    subnets: tuple[Subnet, ...]
    elastic_ips: int


@dataclass(frozen=True)
class LiveCluster:
    name: str
    version: str
    status: str
    mode: AuthMode
    vpc_id: str
    subnet_ids: frozenset[str]
    ip_family: str
    service_cidr: str | None
    tier: str
    # Even one that says `false` has to be sent again, or the provider asks EKS for an empty update.
    has_zonal_shift_setting: bool
    auto_mode: bool
    auto_mode_role: str | None
    tags: dict[str, str]


@dataclass(frozen=True)
class LiveGroup:
    physical_name: str
    kind: Kind
    failed: bool
    size: int
    min: int
    max: int
    subnet_ids: frozenset[str]
    role_arn: str
    tags: dict[str, str]
    template: TemplateRecord
    # Managed groups only.
    template_version: str = ""
    instance_types: frozenset[str] = frozenset()
    capacity: str = ""

    @property
    def roll_unfinished(self) -> bool:
        """Tags are written before the roll starts, so they name its target."""
        return self.tags.get(Tag.TEMPLATE_VERSION, self.template_version) != self.template_version

    @property
    def running(self) -> bool:
        return self.size > 0 and not self.failed

    @property
    def is_windows(self) -> bool:
        return self.tags.get(Tag.ROLE, "").endswith("/EC2_WINDOWS")


@dataclass(frozen=True)
class LiveAddon:
    version: str
    config: str
    tags: dict[str, str]


@dataclass(frozen=True)
class LiveEntry:
    type: str
    ours: bool


@dataclass
class Live:
    cluster: LiveCluster | None = None
    vpc: LiveVpc | None = None
    # A name has several groups only after an interrupted run.
    groups: dict[str, list[LiveGroup]] = field(default_factory=dict)
    addons: dict[str, LiveAddon] = field(default_factory=dict)
    entries: dict[str, LiveEntry | None] = field(default_factory=dict)
    # ARNs by the value of their role mark. Looked up only where EKS may have made their access entries.
    made_roles: dict[str, str] = field(default_factory=dict)
    # The number of nodes that an upgrade would leave too far behind.
    stale_nodes: int = 0
    # The owners of a cluster and a log group that have this cluster's name and are not ours.
    foreign_cluster: str | None = None
    foreign_log_group: str | None = None

    @property
    def all_groups(self) -> list[LiveGroup]:
        return [group for same in self.groups.values() for group in same]
