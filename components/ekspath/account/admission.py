"""Waits until the cluster admits the deployer. A new access entry takes some seconds to work."""

import asyncio
import time
from contextlib import suppress

from ekspath.account.lookups import LookupFailedError, Lookups
from ekspath.kube.api import Api, KubeError

LIMIT_SECONDS = 120
INTERVAL_SECONDS = 2

# The entry and its policy take effect separately, so signing in is not proof enough.
_RIGHT = {"verb": "create", "resource": "configmaps", "namespace": "kube-system"}


async def is_admitted_in_time(aws: Lookups, name: str, endpoint: str, certificate: str) -> bool:
    deadline, token = time.monotonic() + LIMIT_SECONDS, ""
    api = Api(endpoint, certificate, lambda: token)
    while True:
        with suppress(KubeError, LookupFailedError):
            # The API server remembers a token that it has refused, so each attempt has a new one.
            token = (await aws.ask_again("eks/getClusterAuth", name=name))["token"]
            if await asyncio.to_thread(api.may, _RIGHT):
                return True
        if time.monotonic() >= deadline:
            return False
        await asyncio.sleep(INTERVAL_SECONDS)
