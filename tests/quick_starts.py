"""Shortens the start of each Pulumi command in the tests, which run several hundred. Benchmarks do without it."""

import shlex
import subprocess
import sys

import pytest

from ekspath_sandbox import environment

LISTING = ["-m", "pip", "list", "-v", "--format", "json"]


@pytest.fixture(scope="session", autouse=True)
def quick_starts(tmp_path_factory):
    """Pulumi asks pip what is installed before each run. That does not change, so pip is asked once."""
    directory = tmp_path_factory.mktemp("python")
    packages, python = directory / "packages.json", directory / "python"
    packages.write_bytes(subprocess.run([sys.executable, *LISTING], capture_output=True, check=True).stdout)
    script = [
        "#!/bin/sh",
        f'[ "$*" = "{" ".join(LISTING)}" ] && exec /bin/cat {shlex.quote(str(packages))}',
        f'exec {shlex.quote(sys.executable)} "$@"',
    ]
    python.write_text("\n".join(script))
    python.chmod(0o755)
    usual = environment.settings
    quick = {"PULUMI_PYTHON_CMD": str(python), "GOGC": "400"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(environment, "settings", lambda *given, **named: usual(*given, **named) | quick)
        yield
