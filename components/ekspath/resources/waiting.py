"""Values that hold back whatever uses them."""

import asyncio
from collections.abc import Iterable

import pulumi

PROPAGATION_SECONDS = 20
"""IAM and access entries take several seconds to work, and no look-up tells when they do."""


def after(resources: Iterable[pulumi.Resource], value: pulumi.Input[str]) -> pulumi.Output[str]:
    """The value, once these resources are up to date. A URN is known in a preview, so a known value stays known."""
    return pulumi.Output.all(value, *(each.urn for each in resources)).apply(lambda known: str(known[0]))


def after_propagation(resources: Iterable[pulumi.Resource], value: pulumi.Input[str]) -> pulumi.Output[str]:
    """The same, and in an update a pause later. It is for a call that its provider tries only once."""
    seconds = 0 if pulumi.runtime.is_dry_run() else PROPAGATION_SECONDS
    return after(resources, value).apply(lambda known: asyncio.sleep(seconds, known))
