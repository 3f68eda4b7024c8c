"""What a check reports."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

KeyPath = tuple[str | int, ...]
"""A place below `ekspath:cluster`, in the stack file's spelling."""


class Severity(StrEnum):
    ERROR = "error"
    """Will fail or do harm. Nothing is deployed."""
    WARNING = "warning"
    """Costly, or likely to fail. Can be silenced by its code."""
    NOTE = "note"
    """What this run will do, or could do. Only a preview or an update has notes."""


@dataclass(frozen=True)
class Finding:
    """One problem: its place, its consequence and its fix."""

    code: str
    path: KeyPath
    message: str
    fix: str
    severity: Severity = Severity.ERROR
    file: str | None = None
    line: int | None = None

    @property
    def dotted_path(self) -> str:
        return dotted(self.path)

    @property
    def location(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)

    def __str__(self) -> str:
        heading = "  ".join(filter(None, (self.location, self.severity, self.dotted_path, f"[{self.code}]")))
        return f"{heading}\n  {self.message}" + (f"\n  Fix: {self.fix}" if self.fix else "")


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], last: str = "and") -> str:
    """Join for a sentence: `a, b and c`."""
    words = [str(item) for item in items]
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
