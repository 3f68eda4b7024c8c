"""Runs commands and makes AWS clients against a local cloud."""

import configparser
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ekspath_sandbox.cloud.control import Control
from ekspath_sandbox.errors import SandboxError

Overrides = Mapping[str, str | None]


class Runner:
    """All of a `Sandbox` that a project needs. The attributes are set when the sandbox starts."""

    directory: Path
    url: str
    control: Control
    settings: dict[str, str]
    """The variables that point a command at the sandbox."""
    env: dict[str, str]
    """The whole environment of a command."""

    def __init__(self, region: str) -> None:
        self.region = region
        self._profiles = configparser.ConfigParser(interpolation=None)
        self._children: list[subprocess.Popen[str]] = []

    def start(
        self, *command: str | Path, cwd: Path | None = None, env: Overrides | None = None, **options: Any
    ) -> subprocess.Popen[str]:
        """Start a command without waiting for it. In `env`, None removes a variable; `options` go to Popen."""
        variables = {name: value for name, value in {**self.env, **(env or {})}.items() if value is not None}
        process = subprocess.Popen(command, cwd=cwd, env=variables, text=True, **options)
        self._children.append(process)
        return process

    def run(
        self,
        *command: str | Path,
        cwd: Path | None = None,
        env: Overrides | None = None,
        check: bool = True,
        input: str = "",
    ) -> subprocess.CompletedProcess[str]:
        """Run a command to its end and capture what it prints."""
        pipe = subprocess.PIPE
        process = self.start(*command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe)
        stdout, stderr = process.communicate(input)
        if check and process.returncode:
            raise SandboxError(f"`{shlex.join(map(str, command))}` exited with {process.returncode}:\n{stdout}{stderr}")
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def client(self, service: str, *, region: str | None = None, profile: str = "default") -> Any:
        """A boto3 client. It reads neither the user's AWS files nor their choice of profile."""
        import botocore.config
        import botocore.session

        session = botocore.session.Session(
            session_vars={
                "profile": (None, None, profile, None),
                "config_file": (None, None, self.env["AWS_CONFIG_FILE"], None),
                "credentials_file": (None, None, self.env["AWS_SHARED_CREDENTIALS_FILE"], None),
            }
        )
        config = botocore.config.Config(proxies={}, retries={"total_max_attempts": 1}, defaults_mode="legacy")
        return session.create_client(
            service, region or self.region, endpoint_url=self.url, config=config, **self._profiles[profile]
        )

    def add_profile(self, name: str, access_key_id: str | None = None, secret_access_key: str | None = None) -> None:
        """Define a named AWS profile with these keys, or with the caller's."""
        keys = {"aws_access_key_id": access_key_id or "", "aws_secret_access_key": secret_access_key or ""}
        self._profiles[name] = keys if access_key_id else dict(self._profiles["default"])
        with Path(self.env["AWS_SHARED_CREDENTIALS_FILE"]).open("w") as file:
            self._profiles.write(file)
