"""A kubeconfig for one cluster."""

from collections.abc import Mapping, Sequence

from ekspath.plan.context import Context


def kubeconfig(
    context: Context, endpoint: str, certificate: str, line: Sequence[str], environment: Mapping[str, str]
) -> dict[str, object]:
    """It holds a command and no token, because a stored token is stale by the next refresh."""
    name = context.cluster.name
    command: dict[str, object] = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": line[0],
        "args": list(line[1:]),
    }
    if environment:
        command["env"] = [{"name": key, "value": environment[key]} for key in sorted(environment)]
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": {"server": endpoint, "certificate-authority-data": certificate}}],
        "users": [{"name": name, "user": {"exec": command}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
