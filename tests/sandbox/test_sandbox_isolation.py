"""A sandbox takes nothing from the user's set-up, and leaves nothing behind."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from ekspath_sandbox import Sandbox, keeper

OWNER = """
import signal, sys
from ekspath_sandbox import Sandbox

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has its background jobs ignore it.
with Sandbox() as sandbox:
    sandbox.run("sh", "-c", "sleep 600 >/dev/null 2>&1 &")
    sandbox.start("sleep", "600", start_new_session=True)
    print(sandbox.directory, flush=True)
    sys.stdin.read()
"""


def test_the_users_own_settings_do_not_reach_commands_or_clients(monkeypatch, tmp_path):
    (tmp_path / "config").write_text("not an AWS config file")
    inherited = {
        "AWS_PROFILE": "production",
        "AWS_ACCESS_KEY_ID": "AKIAINHERITED",
        "AWS_SECRET_ACCESS_KEY": "inherited",
        "AWS_CONFIG_FILE": str(tmp_path / "config"),
        "PULUMI_ACCESS_TOKEN": "inherited",
        "KUBECONFIG": str(tmp_path / "config"),
    }
    for name, value in inherited.items():
        monkeypatch.setenv(name, value)

    with Sandbox(region="eu-west-1", caller="arn:aws:iam::123456789012:user/ana", adapters=False) as sandbox:
        assert not inherited.items() & sandbox.env.items()
        by_command = json.loads(sandbox.run("aws", "sts", "get-caller-identity").stdout)["Arn"]
        assert by_command == sandbox.client("sts").get_caller_identity()["Arn"] == "arn:aws:iam::123456789012:user/ana"
        assert list((sandbox.directory / "bin").iterdir()) == [], "the adapters were turned off"

    assert not sandbox.directory.exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_or_file_outlives_an_owner_that_is_stopped(ending):
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", OWNER], stdin=pipe, stdout=pipe, stderr=pipe, text=True) as owner:
        directory = Path(owner.stdout.readline().strip())
        started = keeper.members(directory)
        assert [process.name() for process in started].count("sleep") == 2

        owner.send_signal(ending)
        owner.stderr.read()  # The keeper holds this stream open until it has finished.

    assert [each for each in started if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
    assert not directory.exists()
