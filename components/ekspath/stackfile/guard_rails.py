"""Imports the platform team's own checks, which `ekspath:checks` names."""

import functools
import importlib
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from ekspath.checks import TeamCheck
from ekspath.findings import Finding, KeyPath
from ekspath.spec.base import UnreadableError, is_empty
from ekspath.spec.unknown import Unknown
from ekspath.stackfile.settings import CHECKS


def import_checks(names: object, directory: Path) -> tuple[list[TeamCheck], list[Finding]]:
    """The functions for `module:function`, or for a module, every public function that it defines."""
    checks: dict[TeamCheck, KeyPath] = {}
    findings = []
    given = [name for name in (names if isinstance(names, list) else [names]) if not is_empty(name)]
    for index, name in enumerate(given):
        if isinstance(name, Unknown):
            continue
        try:
            checks |= dict.fromkeys(_functions(name, directory), (CHECKS, index))
        except Exception as error:  # The team's module can raise anything.
            message = f"`{name}` cannot be imported, so its rules cannot be held: {type(error).__name__}: {error}."
            fix = "write MODULE or MODULE:FUNCTION, for a module beside Pulumi.yaml or an installed one."
            findings.append(Finding("guard-rail-broken", (CHECKS, index), message, fix))
    return [_guarded(check, path) for check, path in checks.items()], findings


def _functions(name: object, directory: Path) -> list[TeamCheck]:
    if not isinstance(name, str):
        raise TypeError("a name belongs here, with no space after its colon")
    module_name, _, function = name.strip().partition(":")
    module = _import(module_name, directory.resolve())
    if function:
        return [getattr(module, function)]
    public = getattr(module, "__all__", None) or [
        key for key, item in vars(module).items() if key[0] != "_" and inspect.getmodule(item) is module
    ]
    if not (functions := [item for key in public if inspect.isfunction(item := getattr(module, key))]):
        raise LookupError("it defines no public function")
    return list(functions)


def _import(name: str, directory: Path) -> ModuleType:
    # One process can read several projects, each with its own module of this name.
    package = name.partition(".")[0]
    if package in sys.modules and _imported_from.get(package, directory) != directory:
        for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] == package]:
            del sys.modules[loaded]
    if package not in sys.modules:
        _imported_from[package] = directory
    sys.path[:] = [str(directory), *(entry for entry in sys.path if entry != str(directory))]
    return importlib.import_module(name)


_imported_from: dict[str, Path] = {}


def _guarded(check: TeamCheck, path: KeyPath) -> TeamCheck:
    """A rule that breaks must refuse the stack, and must not hide the other findings."""

    @functools.wraps(check)
    def run(plan: Any) -> Iterator[Finding]:
        try:
            for finding in check(plan) or ():
                if not isinstance(finding, Finding):
                    raise TypeError(f"it gave {finding!r}, which is not a Finding")
                yield finding
        except UnreadableError:
            raise
        except Exception as error:
            message = f"`{run.__name__}` failed, so its rule was not held: {type(error).__name__}: {error}."
            yield Finding("guard-rail-broken", path, message, "correct it: it takes the plan, and yields findings.")

    return run
