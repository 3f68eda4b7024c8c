"""Signs in with the token command of a kubeconfig, as the Kubernetes provider does. Only a destroy runs it."""

import json
import os
import subprocess
import time
from shutil import which

from ekspath.kube.api import Api, KubeError
from ekspath.kube.objects import Object

# A token lasts fifteen minutes.
_RENEW_AFTER = 300
_TIMEOUT = 60


def sign_in(kubeconfig: str) -> Api:
    """`kubeconfig` is one that ekspath wrote: JSON, with one cluster and one user."""
    document = json.loads(kubeconfig)
    cluster, command = document["clusters"][0]["cluster"], document["users"][0]["user"]["exec"]
    token, renew_at = "", float("-inf")

    def current_token() -> str:
        nonlocal token, renew_at
        if time.monotonic() >= renew_at:
            token, renew_at = _token(command), time.monotonic() + _RENEW_AFTER
        return token

    return Api(cluster["server"], cluster["certificate-authority-data"], current_token)


def _token(command: Object) -> str:
    name = command["command"]
    environment = os.environ | {each["name"]: each["value"] for each in command.get("env", ())}
    try:
        result = subprocess.run(
            [which(name) or name, *command["args"]],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT,
            check=True,
        )
        return str(json.loads(result.stdout)["status"]["token"])
    except subprocess.CalledProcessError as error:
        raise KubeError(f"`{name}` gave no token: {' '.join(error.stderr.split())}") from None
    except subprocess.TimeoutExpired:
        raise KubeError(f"`{name}` gave no token in {_TIMEOUT} seconds") from None
    except (OSError, ValueError, KeyError) as error:
        raise KubeError(f"`{name}` gave no token: {error}") from None
