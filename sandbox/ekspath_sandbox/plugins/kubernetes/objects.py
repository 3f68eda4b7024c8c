"""Writes objects to a cluster in the way of the official plugin: who owns which field, and when it forces."""

import time
from dataclasses import dataclass

from ekspath_sandbox.documents import Json
from ekspath_sandbox.plugins.kubernetes.client import ApiError, Client
from ekspath_sandbox.plugins.kubernetes.settings import flag

_CREATOR = "pulumi-kubernetes"
_MISSING = {"NotFound", "NoMatch"}
# A namespace or a custom resource's definition may be a moment behind.
_RETRY_SECONDS = (0.25, 0.5, 1, 2, 4)


def annotation(manifest: Json, name: str) -> str | None:
    annotations = manifest["metadata"].get("annotations")
    return annotations.get(f"pulumi.com/{name}") if isinstance(annotations, dict) else None


@dataclass(frozen=True)
class Writer:
    """Acts on one Pulumi resource, under that resource's field manager."""

    client: Client
    settings: Json
    manager: str
    is_patch: bool
    dry_run: bool = False

    def create(self, manifest: Json) -> Json:
        for pause in () if self.dry_run else _RETRY_SECONDS:
            try:
                return self._create(manifest)
            except ApiError as error:
                if error.reason not in _MISSING:
                    raise
            time.sleep(pause)
        return self._create(manifest)

    def update(self, manifest: Json) -> Json:
        path = self.client.path(manifest)
        owners = self.client.call("GET", path)["metadata"].get("managedFields", [])
        if not (self.is_patch or self.dry_run):
            self._take_over(path, owners)
        created_here = any((each["manager"], each["operation"]) == (_CREATOR, "Update") for each in owners)
        return self._apply(manifest, force=not owners or (self.dry_run and created_here))

    def delete(self, live: Json, timeout: float) -> None:
        if read(self.client, live) is None:
            return
        if self.is_patch:
            self.relinquish(live)
            return
        self.client.call("DELETE", self.client.path(live))
        deadline = time.monotonic() + timeout
        while read(self.client, live) is not None:
            if time.monotonic() > deadline:
                raise ApiError("Timeout", f"timed out waiting for {live['metadata']['name']} to be deleted")
            time.sleep(0.1)

    def relinquish(self, live: Json) -> None:
        """Apply an empty object: the fields that this manager alone owned go, and the object stays."""
        identity = {key: value for key, value in live["metadata"].items() if key in {"name", "namespace"}}
        self._apply({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": identity}, force=False)

    def _create(self, manifest: Json) -> Json:
        if self.is_patch or flag(self.settings, "upsertExistingObjects"):
            # A preview always forces, so a conflict shows only during the real thing.
            return self._apply(manifest, force=self.dry_run)
        return self.client.call("POST", self.client.collection(manifest), manifest, **self._options(_CREATOR))

    def _apply(self, manifest: Json, *, force: bool) -> Json:
        force = force or annotation(manifest, "patchForce") == "true" or flag(self.settings, "enablePatchForce")
        options = self._options(self.manager) | {"force": str(force).lower()}
        try:
            return self.client.call(
                "PATCH", self.client.path(manifest), manifest, "application/apply-patch+yaml", **options
            )
        except ApiError as error:
            if error.reason != "Conflict":
                raise
            message = f'The resource managed by field manager "{self.manager}" had an apply conflict: {error}'
            raise ApiError(error.reason, f"server-side apply field conflict detected. {message}") from error

    def _options(self, manager: str) -> dict[str, str]:
        # Strictness stands in for the plugin's own validation against the server's schema.
        return {"fieldManager": manager, "fieldValidation": "Strict"} | ({"dryRun": "All"} if self.dry_run else {})

    def _take_over(self, path: str, owners: list[Json]) -> None:
        """Before an update, what kubectl or the plugin's own plain create wrote becomes this manager's."""
        taken = [
            each
            for each in owners
            if each["manager"].startswith(("kubectl", "before-first-apply"))
            or (each["manager"].startswith(_CREATOR) and each["operation"] == "Update")
        ]
        if not taken:
            return
        taken += [each for each in owners if each["manager"] == self.manager and each not in taken]
        fields: Json = {}
        for each in taken:
            fields = _merged(fields, each["fieldsV1"])
        ours = taken[0] | {"manager": self.manager, "operation": "Apply", "fieldsV1": fields}
        others = [each for each in owners if each not in taken]
        patch = [{"op": "replace", "path": "/metadata/managedFields", "value": [*others, ours]}]
        self.client.call("PATCH", path, patch, "application/json-patch+json")


def read(client: Client, manifest: Json) -> Json | None:
    try:
        return client.call("GET", client.path(manifest))
    except ApiError as error:
        if error.reason not in _MISSING:
            raise
        return None


def _merged(first: Json, second: Json) -> Json:
    return {key: _merged(first.get(key, {}), second.get(key, {})) for key in first | second}
