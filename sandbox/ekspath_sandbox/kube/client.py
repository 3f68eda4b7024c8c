"""The few Kubernetes calls that EKS itself makes, with its own administrator's certificate."""

import json
from collections.abc import Iterator
from pathlib import Path

import urllib3

from ekspath_sandbox.documents import Json


class KubeError(Exception):
    """The API server refused a call."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, port: int, certificates: Path) -> None:
        self._pool = urllib3.HTTPSConnectionPool(
            "127.0.0.1",
            port,
            maxsize=16,
            retries=False,
            timeout=urllib3.Timeout(connect=30, read=60),
            ca_certs=str(certificates / "ca.crt"),
            cert_file=str(certificates / "admin.crt"),
            key_file=str(certificates / "admin.key"),
        )

    def call(self, method: str, path: str, body: Json | None = None, kind: str = "application/json") -> Json:
        text = None if body is None else json.dumps(body)
        response = self._pool.urlopen(method, path, text, headers={"Content-Type": kind})
        if response.status >= 400:
            raise KubeError(response.status, response.data.decode())
        answer: Json = response.json()
        return answer

    def get(self, path: str) -> Json | None:
        return self._unless_gone("GET", path)

    def delete(self, path: str, options: Json | None = None) -> None:
        self._unless_gone("DELETE", path, options)

    def apply(self, path: str, body: Json, *, force: bool = True) -> Json:
        query = f"fieldManager=eks&force={json.dumps(force)}"
        named = {"metadata": {"name": path.rpartition("/")[2]}} | body
        return self.call("PATCH", f"{path}?{query}", named, "application/apply-patch+yaml")

    def patch(self, path: str, body: Json) -> None:
        """Merge fields into an object, if it exists and still has any `resourceVersion` that is given."""
        self._unless_gone("PATCH", path, body, "application/strategic-merge-patch+json")

    def is_ready(self) -> bool:
        try:
            return self._pool.urlopen("GET", "/readyz").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def watch(self, path: str, selector: str) -> Iterator[Json]:
        """Every change to the selected objects, until the server stops."""
        url = f"{path}?watch=true&timeoutSeconds={365 * 24 * 3600}&fieldSelector={selector}"
        pending = b""
        try:
            for chunk in self._pool.urlopen("GET", url, preload_content=False, timeout=None).stream():
                *lines, pending = (pending + chunk).split(b"\n")
                yield from map(json.loads, lines)
        except urllib3.exceptions.HTTPError:
            return

    def close(self) -> None:
        self._pool.close()

    def _unless_gone(
        self, method: str, path: str, body: Json | None = None, kind: str = "application/json"
    ) -> Json | None:
        try:
            return self.call(method, path, body, kind)
        except KubeError as error:
            # 409 says that the object which a precondition names has changed, or has been replaced.
            if error.status not in (404, 409):
                raise
            return None
