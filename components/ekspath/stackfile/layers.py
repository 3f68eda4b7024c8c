"""One setting's value, with the place where it was written."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ekspath.findings import Finding, KeyPath
from ekspath.spec.base import fold, is_empty
from ekspath.stackfile.document import Node


class Source(NamedTuple):
    """A path below a setting. Without a file there is no node."""

    setting: Node | None
    path: KeyPath

    def locate(self, finding: Finding) -> Finding:
        if self.setting is None:
            return finding
        node, _ = self.setting.descend(self.path)
        return replace(finding, file=node.file, line=node.line)


@dataclass(frozen=True)
class Layer:
    value: Any
    node: Node | None = None
    replaces_project: bool = False
    """Whether Pulumi.yaml has this setting too, which Pulumi then does not pass on."""

    def source(self, path: KeyPath = ()) -> Source:
        return Source(self.node, path)

    def at(self, path: KeyPath) -> Any:
        """What is written at a path of options, however they are spelt."""
        value = self.value
        for key in path:
            if not isinstance(value, dict):
                return None
            spellings = (item for typed, item in value.items() if fold(str(typed)) == fold(str(key)))
            value = next((item for item in spellings if not is_empty(item)), None)
        return None if is_empty(value) else value

    def items(self, path: KeyPath = ()) -> list[Any] | None:
        """The list at a path, for which one value can stand."""
        if (value := self.at(path)) is None:
            return None
        return [item for item in (value if isinstance(value, list | tuple) else [value]) if not is_empty(item)]
