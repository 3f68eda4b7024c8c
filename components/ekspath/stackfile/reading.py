"""From a stack's settings to a `Stack`. `ekspath check` and the Pulumi program both come through here."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ekspath.findings import Finding
from ekspath.spec.base import Reading, is_empty
from ekspath.spec.cluster import ClusterSpec
from ekspath.spec.reading import read
from ekspath.spec.unknown import Unknown
from ekspath.stackfile.autonaming import AUTONAMING, autonaming_findings
from ekspath.stackfile.defaults import lay_over
from ekspath.stackfile.document import MAX_DEPTH
from ekspath.stackfile.guard_rails import import_checks
from ekspath.stackfile.places import locate
from ekspath.stackfile.project import StackFile
from ekspath.stackfile.settings import AWS_REGION, CHECKS, CLUSTER, DEFAULTS, OURS, read_region, stray_settings
from ekspath.stackfile.stack import Stack

_NOT_READ = Unknown("a setting that could not be read")


def read_file(file: StackFile) -> Stack:
    """The stack as far as its files tell it."""
    if not file.is_readable:
        return refused(file)
    values = {key: file.config[key].plain() for key in (*OURS, AWS_REGION) if key in file.config}
    return assemble(values, Reading(file.directory), file)


def refused(file: StackFile) -> Stack:
    """A stack of which nothing can be read."""
    return Stack(read(_NOT_READ)[0], findings=file.findings(), locate=partial(locate, file))


def assemble(values: Mapping[str, object], reading: Reading, file: StackFile | None) -> Stack:
    """Read the settings by their full keys. The file adds lines, and the mistakes that only it can show."""
    findings = [*file.findings(), *stray_settings(file)] if file else []
    if file and AUTONAMING in file.config:
        findings += autonaming_findings(file.config[AUTONAMING].plain())
    # A setting that is lost to a mistake in the file is not reported again as missing.
    is_lost = any(finding.code in {"config-misplaced", "file-invalid"} for finding in findings)
    settings = {}
    for key in OURS:
        try:
            settings[key] = decoded(values.get(key))
        except ValueError as error:
            settings[key] = _NOT_READ
            message, fix = f"`{key}` is text, and not valid JSON: {error}.", "write it as YAML, with no quotes or `|`."
            findings.append(Finding("value-invalid", (key,), message, fix))
    cluster, defaults = settings[CLUSTER], settings[DEFAULTS]
    if not (is_empty(defaults) or isinstance(defaults, dict | Unknown)):
        fix = f"write options below it, as below `{CLUSTER}`."
        findings.append(Finding("value-invalid", (DEFAULTS,), f"`{DEFAULTS}` is a section.", fix))
        defaults = _NOT_READ
    if is_empty(cluster):
        findings += [] if is_lost else [_missing_cluster()]
        cluster = _NOT_READ
    merged = defaults if isinstance(defaults, Unknown) else lay_over(cluster, defaults, ClusterSpec)
    spec, of_spec = read(merged, reading)
    region, of_region = read_region(values.get(AWS_REGION, _NOT_READ if is_lost else None))
    checks, of_checks = import_checks(settings[CHECKS], reading.directory)
    stack = Stack(spec, region, checks=checks)
    if file:
        stack = replace(stack, locate=partial(locate, file))
    return replace(stack, findings=[stack.locate(each) for each in (*findings, *of_region, *of_spec, *of_checks)])


def decoded(value: object) -> object:
    """Pulumi passes a map on as JSON, so the program cannot tell it from JSON that was written as text."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        parsed = json.loads(value)
        if max(_depths(parsed)) > MAX_DEPTH:
            raise RecursionError
    except RecursionError:
        raise ValueError(f"values nest over {MAX_DEPTH} deep") from None
    return parsed


def _depths(value: object, depth: int = 0) -> Iterator[int]:
    yield depth
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _depths(item, depth + 1)


def _missing_cluster() -> Finding:
    fix = f"add `{CLUSTER}:` below `config:`, with the cluster's options. `ekspath init` writes a whole stack file."
    return Finding("config-missing", (), f"The stack has no `{CLUSTER}`, so there is nothing to deploy.", fix)
