"""What is measured. Each suite yields its rows as it goes."""

import statistics
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.subjects import NEXT_VERSION, ROOT, VERSION, Ours, Peer, raise_quotas
from benchmarks.timing import Row, medians, race, seconds, under
from ekspath_sandbox import Sandbox
from ekspath_sandbox.cloud.pace import MODELLED_SECONDS, Step
from ekspath_sandbox.plugins.aws.__main__ import TUNING

Rows = Iterator[Row]

PACE = 0.05
_CHAINS: dict[str, tuple[str, tuple[Step, ...]]] = {
    "create": (VERSION, ("cluster", "addon", "node-group", "addon")),
    "upgrade": (NEXT_VERSION, ("cluster-upgrade", "addon", "node-group-update", "addon")),
}


@contextmanager
def _bench(root: Path | None, pace: float = 0) -> Iterator[tuple[Sandbox, Ours, Peer | None]]:
    with Sandbox(pace=pace) as sandbox:
        raise_quotas(sandbox)
        # The peer runs its provider with the defaults, so the sandbox's adapter must too.
        sandbox.env |= dict.fromkeys(TUNING, "")
        yield sandbox, Ours(sandbox), Peer(sandbox, root) if root else None


def _sized(groups: int, *subjects: Ours | Peer | None, version: str = VERSION) -> None:
    for subject in filter(None, subjects):
        subject.configure(groups, version=version)


def verdict(root: Path | None, runs: int) -> Rows:
    with _bench(root) as (_, ours, peer):
        for groups in (3, 30):
            _sized(groups, ours, peer)
            for verb in ("check", "explain"):
                yield race(f"{verb}, {groups} groups", runs, partial(ours.command, verb), peer and peer.validate, 10)
        samples = sorted(ROOT.glob("stacks/Pulumi.*.yaml"))
        for verb in ("check", "explain"):
            times = medians(runs, *(partial(ours.command, verb, file) for file in samples))
            yield under(f"{verb}, the slowest sample stack", max(filter(None, times)), 0.3)
        ours.configure(1000)
        yield race("check, 1,000 groups", runs, partial(ours.command, "check"), None, None)


def preview(root: Path | None, runs: int) -> Rows:
    factors = {3: 1, 30: 1, 100: 2}
    with _bench(root) as (sandbox, ours, peer):
        empty, bare = Ours(sandbox, "empty"), Ours(sandbox, "bare")
        yield race("floor: empty program", runs, empty.preview, None, None)
        for groups, factor in factors.items():
            _sized(groups, ours, peer, bare)
            yield race(f"floor: bare templates and groups, {groups}", runs, bare.preview, None, None)
            yield race(f"first preview, {groups} groups", runs, ours.preview, peer and peer.preview, factor)
        for groups, factor in factors.items():
            _sized(groups, ours, peer)
            ours.apply()
            if peer:
                peer.apply()
            unchanged = partial(ours.preview, "--expect-no-changes")
            yield race(f"unchanged preview, {groups} groups", runs, unchanged, peer and peer.preview, factor)
            # `tofu plan` refreshes by default, and `pulumi preview` does not.
            refreshed = partial(unchanged, "--refresh")
            yield race(
                f"unchanged preview with --refresh, {groups} groups", runs, refreshed, peer and peer.preview, None
            )


def share(root: Path | None, runs: int) -> Rows:
    with _bench(None) as (sandbox, ours, _):

        def review(name: str, limit: float) -> Row:
            ours.use("probed")
            sandbox.control.set_latency(0.1)
            median = statistics.median(ours.probe()["seconds"] for _ in range(runs))
            sandbox.control.set_latency(0)
            return under(f"own share at 100 ms a call, {name}", median, limit)

        for groups in (3, 300):
            ours.configure(groups)
            yield review(f"first preview of {groups} groups", 1)
        ours.use(None)
        ours.configure(30)
        ours.apply()
        yield review("30 live groups", 2)


def scale(root: Path | None, runs: int) -> Rows:
    with _bench(None) as (_, ours, _):
        ours.configure(30, mappings=30)
        small = race("first preview, 30 groups and mappings", runs, ours.preview, None, None)
        ours.configure(300, mappings=300)
        yield small
        large = race("first preview, 300 groups and mappings", runs, ours.preview, None, None)
        yield under(large.name, large.ours, round(10 * small.ours, 1))
        ours.use("probed")
        yield under("the program's memory at 300, in MB", ours.probe()["megabytes"], 500)


def deployment(root: Path | None, runs: int) -> Rows:
    """Run once. Only AWS's delays are scaled, so the seconds above the chain are real ones."""
    with _bench(root, PACE) as (_, ours, peer):
        for name, (version, steps) in _CHAINS.items():
            chain = sum(MODELLED_SECONDS[step] for step in steps)
            _sized(3, ours, peer, version=version)
            mine = seconds(ours.apply) - chain * PACE
            theirs = seconds(peer.apply) - chain * PACE if peer else None
            # A root that has no variable for the version does not upgrade.
            theirs = theirs if theirs and theirs > 0 else None
            yield under(f"{name}: share of AWS's {chain:g} s that is added, in %", 100 * mine / chain, 5)
            yield Row(f"{name}: time above the chain", mine, theirs, "2x", 2 * mine <= theirs if theirs else None)


def demo(root: Path | None, runs: int) -> Rows:
    run = partial(subprocess.run, ["make", "demo"], cwd=ROOT, check=True, capture_output=True)
    yield under("make demo", seconds(run), 60)


SUITES: dict[str, Callable[[Path | None, int], Rows]] = {
    suite.__name__: suite for suite in (verdict, preview, share, scale, deployment, demo)
}
