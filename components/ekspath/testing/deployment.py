"""What a program declared."""

import base64
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ekspath.findings import Finding


@dataclass(frozen=True)
class Resource:
    """`inputs` and `outputs` have Pulumi's camelCase keys. An input that a preview does not know is left out."""

    urn: str
    type: str
    name: str
    inputs: dict[str, Any]
    outputs: dict[str, Any] = field(repr=False)
    state: dict[str, Any] = field(repr=False)
    """The outputs as Pulumi recorded them, whatever has happened in AWS since."""
    dependencies: frozenset[str] = field(repr=False)
    secret_inputs: frozenset[str] = field(repr=False)
    # `protect`, `provider`, `ignoreChanges`, `replaceOnChanges`, `retainOnDelete` and so on, where they are set.
    options: dict[str, Any] = field(repr=False)

    def is_a(self, kind: str) -> bool:
        """`kind` is a whole type, such as `aws:eks/nodeGroup:NodeGroup`, or a cloud resource's class name."""
        return self.type == kind or (self.type.endswith(f":{kind}") and not self.type.startswith("ekspath:"))

    @property
    def user_data(self) -> str:
        """A launch template's user data, decoded."""
        return base64.b64decode(self.inputs.get("userData", "")).decode()


class Lookup(NamedTuple):
    token: str
    arguments: dict[str, Any]
    provider: str
    """A reference to the explicit provider that was asked, or empty text for the default one."""


class Changes(NamedTuple):
    """Resources by what an edit does to their inputs. Mocks cannot tell an update from a replacement."""

    created: list[Resource]
    changed: list[Resource]
    deleted: list[Resource]


@dataclass
class Deployment:
    """What one run declared, exported, reported and looked up."""

    resources: list[Resource] = field(default_factory=list)
    outputs: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    """Warnings and notes and, with `refusal_ok`, errors."""
    lookups: list[Lookup] = field(default_factory=list)
    drained: list[str] = field(default_factory=list)
    """The groups whose old nodes an update would drain, in order."""

    def all(self, kind: str, name: str = "") -> list[Resource]:
        """The resources of a kind whose names end in `name`, in the order of their names."""
        return sorted(
            (each for each in self.resources if each.is_a(kind) and each.name.endswith(name)),
            key=lambda each: each.name,
        )

    def one(self, kind: str, name: str = "") -> Resource:
        found = self.all(kind, name)
        if len(found) != 1:
            raise LookupError(f"Expected one {kind} {name}, among {[each.name for each in self.all(kind)]}.")
        return found[0]

    def waits_for(self, resource: Resource, other: Resource) -> bool:
        """Whether one depends on the other: directly, through others, or through its provider."""
        by_urn = {each.urn: each for each in self.resources}
        seen: set[str] = set()
        pending = set(resource.dependencies)
        while pending:
            seen |= pending
            pending = {urn for each in pending if each in by_urn for urn in by_urn[each].dependencies} - seen
        return other.urn in seen

    def changes_since(self, earlier: "Deployment") -> Changes:
        old, new = ({each.urn: each for each in run.resources} for run in (earlier, self))
        return Changes(
            created=[new[urn] for urn in sorted(new.keys() - old.keys())],
            changed=[new[urn] for urn in sorted(new.keys() & old.keys()) if new[urn].inputs != old[urn].inputs],
            deleted=[old[urn] for urn in sorted(old.keys() - new.keys())],
        )

    @property
    def codes(self) -> set[str]:
        return {finding.code for finding in self.findings}
