"""Keeps the program's own time short. Most of it goes on loading the providers' SDKs and on calling the engine."""

import asyncio
import atexit
import gc
import sys
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import TypeVar

import pulumi
import pulumi_aws as aws
from pulumi.runtime.settings import SETTINGS

T = TypeVar("T")

_LOOKUPS_AT_ONCE = 64

# Nearly all that a program allocates lives to its end, yet collecting at Python's usual pace takes a third of its time.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

# The SDK tells the engine of each step of each resource and look-up, for `--debug`, and holds up the event loop until
# the engine has answered. That is an eighth of a large preview. A program's own debug messages are still sent.
_without_debug = SimpleNamespace(**vars(pulumi.log) | {"debug": lambda *_, **__: None})
for _module in ("invoke", "resource", "rpc_manager"):
    vars(sys.modules[f"pulumi.runtime.{_module}"])["log"] = _without_debug


async def while_loading(lookups: Awaitable[T], *, kubernetes: bool) -> T:
    """Load the SDK while the provider starts and answers.

    For that, the components have lazy annotations: naming `aws.ec2.Vpc` loads all of EC2's two hundred modules.
    """
    # Each invoke holds a thread while it waits, and Pulumi allows as few as four for each core.
    if SETTINGS.parallel and SETTINGS.parallel < _LOOKUPS_AT_ONCE:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_LOOKUPS_AT_ONCE))
    answers, _ = await asyncio.gather(lookups, asyncio.to_thread(load_sdk, kubernetes=kubernetes))
    return answers


def load_sdk(*, kubernetes: bool) -> list[type]:
    """The packages that a cluster needs. Each loads when one of its names is first read."""
    needed: list[type] = [aws.ec2.Vpc, aws.eks.Cluster, aws.iam.Role, aws.kms.Key, aws.cloudwatch.LogGroup]
    if kubernetes:
        import pulumi_kubernetes as k8s

        needed.append(k8s.core.v1.ConfigMap)
    return needed
