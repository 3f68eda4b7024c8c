"""Runs the cloud until it is terminated or its standard input closes."""

import gc
import json
import signal
import sys
from pathlib import Path

import click

from ekspath_sandbox.cloud.identity import ACCOUNT


@click.command()
@click.option("--directory", type=click.Path(path_type=Path), required=True, help="Where clusters keep their data.")
@click.option("--programs", type=click.Path(path_type=Path), required=True, help="Holds etcd and kube-apiserver.")
@click.option("--region", default="us-east-1", show_default=True, help="Decides the default caller's partition.")
@click.option("--caller", help="The role or user to issue keys for.  [default: the role platform-admin]")
@click.option("--pace", "scale", type=click.FloatRange(min=0), default=0.0, help="Fraction of AWS's modelled delays.")
@click.option("--pods", is_flag=True, help="Run the scheduler and the controller manager in each cluster.")
def main(directory: Path, programs: Path, region: str, caller: str | None, scale: float, pods: bool) -> None:
    """Serve the AWS APIs on one loopback port, and print the URL and keys as one line of JSON."""
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(stop, _leave)

    # moto loads a million lasting objects, and looking for garbage among them takes a third of the start.
    gc.disable()
    from moto.ec2.models import ec2_backends
    from moto.utilities.utils import get_partition

    from ekspath_sandbox.cloud import pace, principals
    from ekspath_sandbox.server.serving import serve

    if region not in ec2_backends[ACCOUNT]:
        raise click.BadParameter(f"AWS has no region {region}.", param_hint="--region")
    pace.set_scale(scale)
    with serve(directory, programs, region, pods=pods) as url:
        try:
            keys = principals.credentials(caller or f"arn:{get_partition(region)}:iam::{ACCOUNT}:role/platform-admin")
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--caller") from error
        gc.freeze()
        gc.enable()
        print(json.dumps({"url": url, **keys}), flush=True)
        sys.stdin.buffer.read()
        _ignore_signals()


def _leave(*_: object) -> None:
    _ignore_signals()
    sys.exit()


def _ignore_signals() -> None:
    """A second request to stop must not interrupt the first, or API servers would be left running."""
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(stop, signal.SIG_IGN)


if __name__ == "__main__":
    main()
