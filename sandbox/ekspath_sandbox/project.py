"""Runs Pulumi on a private copy of a project, because the CLI rewrites the stack files that it touches."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml

from ekspath_sandbox.errors import SandboxError
from ekspath_sandbox.events import Result
from ekspath_sandbox.runner import Overrides, Runner

# These name the real secrets provider, which may be a KMS key in a real account.
_SECRETS_SETTINGS = re.compile(r"^(encryptionsalt|encryptedkey|secretsprovider):.*$", re.MULTILINE)


def read_manifest(directory: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = yaml.safe_load((directory / "Pulumi.yaml").read_text())
    except FileNotFoundError:
        raise SandboxError(f"There is no Pulumi.yaml in {directory.resolve()}.") from None
    return manifest


def stack_file(directory: Path, stack: str) -> Path:
    return directory / str(read_manifest(directory).get("stackConfigDir", "")) / f"Pulumi.{stack}.yaml"


def _not_copied(directory: str, names: list[str]) -> list[str]:
    return [
        name
        for name in names
        if name in {".git", ".hypothesis", "__pycache__", "node_modules"}
        or (name.startswith(".") and name.endswith("_cache"))
        or Path(directory, name, "pyvenv.cfg").exists()
    ]


class Project:
    """A copy of a Pulumi project that runs in the current Python environment. Its stacks can refer to each other."""

    def __init__(self, sandbox: Runner, source: Path) -> None:
        manifest = read_manifest(source)
        root = Path(tempfile.mkdtemp(prefix="project-", dir=sandbox.directory))
        self.sandbox = sandbox
        self.directory = root / "source"
        self.env = {"PULUMI_BACKEND_URL": root.as_uri()}
        self._stacks: dict[str, Stack] = {}
        shutil.copytree(source, self.directory, ignore=_not_copied, ignore_dangling_symlinks=True)
        # With no virtualenv named, the language host runs PULUMI_PYTHON_CMD.
        manifest["runtime"] = "python"
        manifest.pop("backend", None)
        (self.directory / "Pulumi.yaml").write_text(yaml.safe_dump(manifest, sort_keys=False))

    def stack(self, name: str, config: str | Mapping[str, Any] | None = None) -> "Stack":
        """The stack of this name, created on first use. `config` replaces its file, as in `Stack.configure`."""
        if name not in self._stacks:
            self._stacks[name] = Stack(self, name)
        if config is not None:
            self._stacks[name].configure(config)
        return self._stacks[name]


class Stack:
    """A failed command raises SandboxError with its output, unless `check=False` is given."""

    def __init__(self, project: Project, name: str) -> None:
        self.project = project
        self.name = name
        self.file = stack_file(project.directory, name)
        if not self.file.resolve().is_relative_to(project.directory):
            raise SandboxError("stackConfigDir must lie inside the project, or a copy would share its stack files.")
        self.file.parent.mkdir(parents=True, exist_ok=True)
        written = self.file.read_text() if self.file.exists() else ""
        # `stack init` would reformat the file, and turn 1.30 into 1.3. Let it write its salt to an empty one instead.
        self.file.unlink(missing_ok=True)
        self.pulumi("stack", "init")
        self._salt = self.file.read_text()
        self.configure(written)

    def configure(self, config: str | Mapping[str, Any]) -> None:
        """Replace the stack file with this text, or with these settings (what stands below `config:`)."""
        text = config if isinstance(config, str) else yaml.safe_dump({"config": dict(config)}, sort_keys=False)
        self.file.write_text(f"{_SECRETS_SETTINGS.sub('', text)}\n{self._salt}")

    def preview(self, *flags: str, env: Overrides | None = None, check: bool = True) -> Result:
        return self.start("preview", *flags, env=env).wait(check=check)

    def up(self, *flags: str, env: Overrides | None = None, check: bool = True) -> Result:
        return self.start("up", *flags, env=env).wait(check=check)

    def refresh(self, *flags: str, env: Overrides | None = None, check: bool = True) -> Result:
        return self.start("refresh", *flags, env=env).wait(check=check)

    def destroy(self, *flags: str, env: Overrides | None = None, check: bool = True) -> Result:
        return self.start("destroy", *flags, env=env).wait(check=check)

    def start(self, verb: str, *flags: str, env: Overrides | None = None) -> "Operation":
        """Begin one of the four commands. The last three skip their preview, unless given `--skip-preview=false`."""
        unattended = () if verb == "preview" else ("--yes", "--skip-preview")
        with tempfile.NamedTemporaryFile(dir=self.project.directory.parent, suffix=".events", delete=False) as log:
            process = self.project.sandbox.start(
                *self._command(verb, *unattended, f"--event-log={log.name}", "--color=never", *flags),
                cwd=self.project.directory,
                env={**self.project.env, "PULUMI_DEBUG_COMMANDS": "true", **(env or {})},  # Unlocks --event-log.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        return Operation(verb, process, Path(log.name))

    def outputs(self) -> dict[str, Any]:
        """The stack's outputs, secrets included."""
        outputs: dict[str, Any] = json.loads(self.pulumi("stack", "output", "--json", "--show-secrets").stdout)
        return outputs

    def state(self, *flags: str) -> dict[str, Any]:
        """The exported deployment: `resources`, `pending_operations` and so on."""
        deployment: dict[str, Any] = json.loads(self.pulumi("stack", "export", *flags).stdout)["deployment"]
        return deployment

    def pulumi(
        self, *arguments: str, env: Overrides | None = None, check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        """Run any other Pulumi command on this stack, such as `cancel --yes`."""
        return self.project.sandbox.run(
            *self._command(*arguments), cwd=self.project.directory, env={**self.project.env, **(env or {})}, check=check
        )

    def _command(self, *arguments: str) -> list[str]:
        return ["pulumi", *arguments, f"--stack={self.name}", "--non-interactive"]


class Operation:
    """A Pulumi command under way. `process` is the engine, for a test that interrupts it."""

    def __init__(self, verb: str, process: subprocess.Popen[str], log: Path) -> None:
        self.process = process
        self._verb = verb
        self._log = log

    def wait(self, *, check: bool = True, on_line: Callable[[str], object] | None = None) -> Result:
        assert self.process.stdout
        lines = []
        with self.process:
            for line in self.process.stdout:
                lines.append(line)
                if on_line:
                    on_line(line)
        with self._log.open() as log:
            result = Result.parse(self.process.returncode, "".join(lines), log)
        if check and result.exit_code:
            report = result.output.rpartition("\nDiagnostics:\n")[2]
            raise SandboxError(f"`pulumi {self._verb}` exited with {result.exit_code}:\n{report}")
        return result
