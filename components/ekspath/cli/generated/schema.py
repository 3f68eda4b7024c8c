"""The JSON Schema of whole stack files. It knows the usual spellings; `ekspath check` is the judge."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_snake

from ekspath.catalog.regions import REGION
from ekspath.spec.access import AccessSpec, AwsAuthSpec
from ekspath.spec.base import Spec
from ekspath.spec.cluster import ClusterSpec
from ekspath.stackfile.inheritance import REMOVABLE
from ekspath.stackfile.principals import LISTS
from ekspath.stackfile.settings import AWS_REGION, CHECKS, CLUSTER, DEFAULTS

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_SHARED: dict[str, Schema] = {
    "EmptyOrSecure": {
        "type": ["null", "object"],
        "properties": {"secure": _TEXT},
        "required": ["secure"],
        "additionalProperties": False,
    },
    "Switches": {
        "description": "`NAME: false` removes what the shared defaults give, and `inherited: true` keeps it all.",
        "type": "object",
        "additionalProperties": {"type": "boolean"},
        "minProperties": 1,
    },
    "StackOutput": {
        "description": "An output of another stack.",
        "type": "object",
        "properties": {"stack": _TEXT, "output": _TEXT},
        "required": ["stack", "output"],
        "additionalProperties": False,
    },
}


def models(base: type[Spec] = Spec) -> Iterator[type[Spec]]:
    for model in base.__subclasses__():
        yield model
        yield from models(model)


def definitions() -> dict[str, Schema]:
    """Pydantic's schema of each section and each choice, by the name of its class."""
    schema = ClusterSpec.model_json_schema()
    known = {ClusterSpec.__name__: schema, **schema.pop("$defs")}
    for model in models():
        # Pydantic leaves out an option's description where it is the same as its section's.
        for key, option in known.get(model.__name__, {}).get("properties", {}).items():
            option["description"] = model.model_fields[model.names_by_key()[key]].description
    return known


def shorthands() -> dict[str, str]:
    return {model.__name__: model.shorthand for model in models() if model.shorthand}


def schema_text() -> str:
    return json.dumps(stack_file_schema(), indent=2) + "\n"


def stack_file_schema() -> Schema:
    as_typed = {name: _definition(name, schema) for name, schema in definitions().items()}
    # Shared defaults or an ESC environment can supply these.
    del as_typed[ClusterSpec.__name__]["required"]
    _allow_switches(as_typed)
    cluster = _or_empty(_ref(ClusterSpec.__name__))
    settings = {
        AWS_REGION: {"description": "The AWS region.", **_or_empty({**_TEXT, "pattern": f"^{REGION.pattern}$"})},
        CLUSTER: {"description": "The cluster.", **cluster},
        DEFAULTS: {"description": f"Options that `{CLUSTER}` is laid over.", **cluster},
        CHECKS: {
            "description": "Your own checks, each as MODULE or MODULE:FUNCTION.",
            **_or_empty({"type": ["string", "array"], "items": {"anyOf": [_TEXT, _ref("Switches")]}}),
        },
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A Pulumi stack file for ekspath",
        "type": "object",
        "properties": {"config": {"type": "object", "properties": settings}},
        "definitions": as_typed | _SHARED,
    }


def _allow_switches(sections: dict[str, Schema]) -> None:
    """Adds the forms that are gone once the shared defaults are merged, and that the models therefore lack."""
    for key in REMOVABLE:
        named = sections[ClusterSpec.__name__]["properties"][key]["anyOf"][0]
        named["additionalProperties"]["anyOf"].append({"const": False})
    for *_, section, key in LISTS:
        model = AccessSpec if section == "access" else AwsAuthSpec
        forms = sections[model.__name__]["properties"][key]["anyOf"]
        forms[0]["items"]["anyOf"].append(_ref("Switches"))
        forms.append(_ref("Switches"))


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _or_empty(schema: Schema) -> Schema:
    return {"anyOf": [*schema.get("anyOf", [schema]), _ref("EmptyOrSecure")]}


def _definition(name: str, schema: Schema) -> Schema:
    if "enum" in schema:
        # Editors offer the first list. The second lets AWS's own spelling, such as NO_SCHEDULE, pass.
        in_capitals = (to_snake(word).upper() for word in schema["enum"])
        return {"anyOf": [{"enum": schema["enum"]}, {**_TEXT, "pattern": f"^({'|'.join(in_capitals)})$"}]}
    properties = {
        key: {note: option[note] for note in ("description", "default", "examples") if option.get(note) is not None}
        | _or_empty(_value(option))
        for key, option in schema["properties"].items()
    }
    section = {key: value for key, value in schema.items() if key != "title"} | {"properties": properties}
    shorthand = shorthands().get(name)
    return {"anyOf": [section, _value(schema["properties"][shorthand])]} if shorthand else section


def _value(schema: Schema) -> Schema:
    """A value's schema, widened to the forms in which it can be typed."""
    if "anyOf" in schema:  # an option that can be null, which every option can
        return _value(schema["anyOf"][0])
    if "$ref" in schema:
        return _ref(schema["$ref"].rpartition("/")[2])
    if schema.get("required") == ["stack", "output"]:
        return {"anyOf": [_TEXT, _ref("StackOutput")]}
    bare = {key: value for key, value in schema.items() if key not in {"title", "description", "default", "examples"}}
    if schema["type"] == "array":
        item = _value(schema["items"])
        forms = item.get("anyOf", [item])
        forms = forms if _ref("StackOutput") in forms else [*forms, _ref("StackOutput")]
        return {"anyOf": [bare | {"items": _or_empty({"anyOf": forms})}, *forms]}
    if "additionalProperties" in schema:
        return bare | {"additionalProperties": _or_empty(_value(schema["additionalProperties"]))}
    return bare
