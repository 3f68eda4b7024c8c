"""Signs in to the running cluster as the AWS provider's identity, as the Kubernetes provider does, with no process."""

import asyncio
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

from ekspath.account.facts import DrainObstacle
from ekspath.account.live import LiveCluster
from ekspath.account.lookups import LookupFailedError, Lookups
from ekspath.kube.api import Api, KubeError

T = TypeVar("T")

# A token lasts fifteen minutes.
_RENEW_AFTER = 60
_RIGHTS = {
    "cordon nodes": {"verb": "patch", "resource": "nodes"},
    "list pods": {"verb": "list", "resource": "pods"},
    "evict pods": {"verb": "create", "resource": "pods", "subresource": "eviction"},
}


class KubeSession:
    def __init__(self, aws: Lookups, cluster: LiveCluster) -> None:
        self._aws, self._cluster, self._token, self._renew_at = aws, cluster, "", 0.0
        self.api = Api(cluster.endpoint, cluster.certificate, lambda: self._token)

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Run a function that calls `api`, in a thread and with a fresh token."""
        if time.monotonic() >= self._renew_at:
            self._token = (await self._aws.ask_again("eks/getClusterAuth", name=self._cluster.name))["token"]
            self._renew_at = time.monotonic() + _RENEW_AFTER
        return await asyncio.to_thread(function, *arguments)

    async def drain_obstacle(self) -> DrainObstacle | None:
        try:
            denied = [words for words, right in _RIGHTS.items() if not await self.run(self.api.may, right)]
        except (KubeError, LookupFailedError) as error:
            if getattr(error, "status", None) == HTTPStatus.UNAUTHORIZED:
                return DrainObstacle("the cluster does not let the deployer in")
            return DrainObstacle(f"the Kubernetes API cannot be reached ({error})")
        return DrainObstacle(f"the deployer may not {denied[0]}", signed_in=True) if denied else None
