"""Turns the raw value of `ekspath:cluster` into a spec, and what is wrong with its keys and types into findings."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice

from pydantic_core import ErrorDetails

from ekspath.findings import MAX_FINDINGS, Finding, KeyPath, listed
from ekspath.spec.base import Reading, Spec, fold
from ekspath.spec.cluster import ClusterSpec
from ekspath.spec.unknown import Unknown

MAX_GROUPS = 1000

CODES = {
    "key-missing": "A required key is not there.",
    "key-unknown": "A key is not an option of its section.",
    "key-repeated": "One key is written twice.",
    "value-invalid": "A value has the wrong type or form.",
    "too-many-groups": f"The stack has more than {MAX_GROUPS:,} node groups.",
}


def read(raw: object, reading: Reading | None = None) -> tuple[ClusterSpec, list[Finding]]:
    """The spec, and its findings. Where there are any, reading a wrong option raises `UnreadableError`."""
    findings = []
    if isinstance(raw, Mapping):
        for key, groups in raw.items():
            if fold(str(key)) == "nodegroups" and isinstance(groups, Mapping) and len(groups) > MAX_GROUPS:
                message = f"There are {len(groups):,} node groups, and the limit is {MAX_GROUPS:,}."
                findings.append(Finding("too-many-groups", ("nodeGroups",), message, "split them between clusters."))
                raw = {**raw, key: Unknown("too many groups")}
    reading = reading or Reading()
    spec = ClusterSpec.model_validate(raw, context=reading)
    for path, section in sections(spec):
        errors: list[ErrorDetails] = section.get("reading_errors", [])
        unknown = (str(error["loc"][0]) for error in errors if error["type"] == "extra_forbidden")
        meant = {reading.meant_key(type(section), key) for key in unknown}
        found = (
            _explain(error, path, type(section), reading)
            for error in errors
            if not isinstance(error["input"], Unknown) and not (error["type"] == "missing" and error["loc"][0] in meant)
        )
        findings.extend(islice(found, max(0, MAX_FINDINGS + 1 - len(findings))))
    return spec, findings


def sections(value: object, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Spec]]:
    """Every readable section in a spec, with its path."""
    if isinstance(value, Spec):
        yield path, value
        for key, name in value.names_by_key().items():
            if isinstance(item := value.get(name), Spec | dict | list):
                yield from sections(item, (*path, key))
    elif isinstance(value, dict | list):
        for place, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from sections(item, (*path, place))


def _explain(error: ErrorDetails, section: KeyPath, model: type[Spec], reading: Reading) -> Finding:
    path, context = (*section, *error["loc"]), error.get("ctx", {})
    key = str(path[-1]) if path else "ekspath:cluster"
    match error["type"]:
        case "missing":
            example = (model.model_fields[model.names_by_key()[key]].examples or [])[0]
            return Finding(
                "key-missing", path, f"`{key}` is required.", f"add it, as in `{key}: {json.dumps(example)}`."
            )
        case "extra_forbidden" if fold(key) in model.keys_by_fold():
            first = model.keys_by_fold()[fold(key)]
            return Finding("key-repeated", path, f"`{key}` and `{first}` are the same option.", "keep one of them.")
        case "extra_forbidden":
            nearest = reading.meant_key(model, key)
            fix = f"did you mean `{nearest}`?" if nearest else f"use {listed(model.names_by_key(), 'or')}."
            return Finding("key-unknown", path, f"`{key}` is not an option here, so it would have no effect.", fix)
        case "invalid":
            return Finding("value-invalid", path, context["message"], context["fix"])
        case "enum":
            expected = context["expected"].replace("'", "")
            return Finding("value-invalid", path, f"{_shown(error)} is not one of the choices.", f"use {expected}.")
        case "model_type":
            fix = f"write its keys below it: {listed(model.names_by_key(), 'or')}."
            return Finding("value-invalid", path, f"`{key}` is a section, not {_shown(error)}.", fix)
        case "too_short":
            return Finding("value-invalid", path, f"`{key}` is empty.", "list at least one.")
        case _:
            wanted = error["msg"].removeprefix("Input should be ").split(", unable")[0]
            return Finding("value-invalid", path, f"`{key}` cannot be {_shown(error)}.", f"it should be {wanted}.")


def _shown(error: ErrorDetails) -> str:
    value = error["input"]
    return "a list" if isinstance(value, list) else "a map" if isinstance(value, dict) else f"`{str(value)[:80]}`"
