"""The stack's own state: what it owns, by ID. It holds secrets as plain text, so it never leaves this package."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pulumi
from pulumi.runtime import invoke_async

from ekspath.account.facts import STATE
from ekspath.account.lookups import Answer, LookupFailedError

_OURS = "ekspath:index:"


class Resource(NamedTuple):
    """`component` is the class of the ekspath component that it is in, or that it is. That one has no `kind`."""

    component: str
    kind: str
    name: str
    outputs: Answer
    in_whole_cluster: bool


class State:
    """It was written before this run, and before its refresh. It lacks the resources that wait to be deleted.

    A resource whose creation failed halfway has only its inputs and its ID.
    """

    def __init__(self, by_urn: dict[str, Any]) -> None:
        resources = [_resource(urn, each.get("outputs") or {}) for urn, each in sorted(by_urn.items())]
        self._resources = {each[:3]: each for each in resources}

    def get(self, component: str, kind: str, name: str) -> Answer:
        found = self._resources.get((component, kind, name))
        return found.outputs if found else {}

    def all(self, *kinds: str) -> Iterator[Resource]:
        return (each for each in self._resources.values() if each.kind in kinds)


def _resource(urn: str, outputs: Answer) -> Resource:
    _, _, types, name = urn.split("::", 3)
    *ancestors, own = ["", *types.split("$")]
    holder, kind = (own, "") if own.startswith(_OURS) else (ancestors[-1], own.rpartition(":")[2])
    component = holder.removeprefix(_OURS) if holder.startswith(_OURS) else ""
    return Resource(component, kind, name, outputs, f"{_OURS}EksCluster${holder}" in types)


async def read_state() -> State:
    """Through a function that is built into the engine, and that Pulumi does not document."""
    organization, stack = pulumi.get_organization(), pulumi.get_stack()
    # A self-managed backend has this one organisation, and its older layout takes only a bare name.
    name = stack if organization in ("", "organization") else f"{organization}/{pulumi.get_project()}/{stack}"
    try:
        answer = await invoke_async("pulumi:pulumi:readStackResourceOutputs", {"stackName": name})
    except Exception as error:  # the SDK raises nothing narrower
        raise LookupFailedError(str(error), STATE) from None
    if not (answer and "outputs" in answer):
        raise LookupFailedError("the engine gave no answer", STATE)
    return State(answer["outputs"])
