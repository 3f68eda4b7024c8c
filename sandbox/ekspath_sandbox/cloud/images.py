"""The node images that AWS publishes for EKS. Names and paths follow AWS; IDs, dates and patch levels are invented."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import product

# The first day with an image of each minor, and that image's patch level.
_VERSIONS = {
    "1.32": (date(2026, 7, 14), 13),
    "1.33": (date(2026, 7, 14), 11),
    "1.34": (date(2026, 7, 14), 8),
    "1.35": (date(2026, 7, 14), 5),
    "1.36": (date(2026, 7, 14), 2),
    "1.37": (date(2026, 11, 18), 0),
}
_HISTORY = (date(2026, 7, 14), date(2026, 11, 18), date(2026, 12, 16))
_LAST_AL2_DAY = date(2025, 11, 20)
_ARCHITECTURES = {"x86_64": "x86_64", "ARM_64": "arm64"}


@dataclass(frozen=True)
class Release:
    """One image."""

    ami_type: str
    version: str
    release_version: str
    os: str
    """`al2023`, `al2`, `bottlerocket` or `windows`."""
    architecture: str
    """`x86_64` or `arm64`."""
    name: str
    day: date
    latest_path: str
    """The SSM path that names this image for as long as it is the newest."""
    own_paths: tuple[str, ...] = ()
    """The SSM paths that name it for good."""

    @property
    def image_id(self) -> str:
        return f"ami-0{_digest(self.name)[:16]}"

    @property
    def disks(self) -> dict[str, int]:
        """Size in GiB by device, the root device first."""
        special = {"bottlerocket": {"/dev/xvda": 2, "/dev/xvdb": 20}, "windows": {"/dev/sda1": 50}}
        return special.get(self.os, {"/dev/xvda": 20})


_generation = 0
_private: set[str] = set()


def generation() -> int:
    """How many times new images have been published."""
    return _generation


def publish() -> None:
    """Release a newer image of every family that AWS still maintains."""
    global _generation
    _generation += 1


def retire() -> None:
    """Make each Windows image but the newest of its family private, as AWS does after four months."""
    newest = releases()[-1].day
    _private.update(each.image_id for each in releases() if each.os == "windows" and each.day < newest)


def is_private(image_id: str) -> bool:
    return image_id in _private


def releases() -> tuple[Release, ...]:
    """Every image so far, oldest first."""
    return _releases(_generation)


def release_of(ami_type: str, version: str, release: str | None = None) -> Release | None:
    """The named release of a family, or else its newest."""
    family = (each for each in reversed(releases()) if (each.ami_type, each.version) == (ami_type, version))
    return next((each for each in family if release in (None, each.release_version)), None)


def image(image_id: str) -> Release | None:
    """The EKS image with this ID."""
    return _by_id(_generation).get(image_id)


def parameters() -> dict[str, str]:
    """The public SSM parameters that name the images."""
    return _parameters(_generation)


@cache
def _releases(generation: int) -> tuple[Release, ...]:
    days = [*_HISTORY, *(_HISTORY[-1] + timedelta(days=count + 1) for count in range(generation))]
    found = list(_al2())
    for (serial, day), (version, (first_day, first_patch)) in product(enumerate(days), _VERSIONS.items()):
        if day >= first_day:
            found += _al2023(version, first_patch + serial - days.index(first_day), day)
            found += _bottlerocket(version, 62 + serial, day)
            found += _windows(version, day)
    return tuple(found)


@cache
def _by_id(generation: int) -> dict[str, Release]:
    return {release.image_id: release for release in _releases(generation)}


@cache
def _parameters(generation: int) -> dict[str, str]:
    return {
        path + leaf: value
        for release in _releases(generation)
        for leaf, value in _leaves(release).items()
        for path in (release.latest_path, *release.own_paths)
    }


def _leaves(release: Release) -> dict[str, str]:
    if release.os == "bottlerocket":
        return {"/image_id": release.image_id, "/image_version": release.release_version}
    facts = {"image_id": release.image_id, "image_name": release.name, "release_version": release.release_version}
    leaves = ["image_id"] if release.os == "windows" else list(facts)
    return {"": json.dumps({"schema_version": "2", **facts}), **{f"/{leaf}": facts[leaf] for leaf in leaves}}


def _al2023(version: str, patch: int, day: date) -> Iterator[Release]:
    for (spelling, architecture), variant in product(_ARCHITECTURES.items(), ("standard", "nvidia", "neuron")):
        if (architecture, variant) == ("arm64", "neuron"):
            continue
        name = f"amazon-eks-node-al2023-{architecture}-{variant}-{version}-v{day:%Y%m%d}"
        path = f"/aws/service/eks/optimized-ami/{version}/amazon-linux-2023/{architecture}/{variant}"
        yield Release(
            ami_type=f"AL2023_{spelling}_{variant.upper()}",
            version=version,
            release_version=f"{version}.{patch}-{day:%Y%m%d}",
            os="al2023",
            architecture=architecture,
            name=name,
            day=day,
            latest_path=f"{path}/recommended",
            own_paths=(f"{path}/{name}",),
        )


def _al2() -> Iterator[Release]:
    for ami_type, suffix in {"AL2_x86_64": "", "AL2_x86_64_GPU": "-gpu", "AL2_ARM_64": "-arm64"}.items():
        name = f"amazon-eks{suffix}-node-1.32-v{_LAST_AL2_DAY:%Y%m%d}"
        path = f"/aws/service/eks/optimized-ami/1.32/amazon-linux-2{suffix}"
        yield Release(
            ami_type=ami_type,
            version="1.32",
            release_version=f"1.32.9-{_LAST_AL2_DAY:%Y%m%d}",
            os="al2",
            architecture="arm64" if suffix == "-arm64" else "x86_64",
            name=name,
            day=_LAST_AL2_DAY,
            latest_path=f"{path}/recommended",
            own_paths=(f"{path}/{name}",),
        )


def _bottlerocket(version: str, minor: int, day: date) -> Iterator[Release]:
    number = f"1.{minor}.0"
    build = f"{number}-{_digest(number)[:8]}"
    for (spelling, architecture), flavour in product(_ARCHITECTURES.items(), ("", "-fips", "-nvidia", "-nvidia-fips")):
        variant = f"aws-k8s-{version}{flavour}"
        path = f"/aws/service/bottlerocket/{variant}/{architecture}"
        yield Release(
            ami_type=f"BOTTLEROCKET_{spelling}{flavour.upper().replace('-', '_')}",
            version=version,
            release_version=build,
            os="bottlerocket",
            architecture=architecture,
            name=f"bottlerocket-{variant}-{architecture.replace('arm64', 'aarch64')}-v{build}",
            day=day,
            latest_path=f"{path}/latest",
            own_paths=(f"{path}/{number}", f"{path}/{build}"),
        )


def _windows(version: str, day: date) -> Iterator[Release]:
    for edition, year in product(("Core", "Full"), (2019, 2022, 2025)):
        if year == 2025 and version < "1.35":
            continue
        family = f"Windows_Server-{year}-English-{edition}-EKS_Optimized-{version}"
        yield Release(
            ami_type=f"WINDOWS_{edition.upper()}_{year}_x86_64",
            version=version,
            release_version=f"{version}-{day:%Y.%m.%d}",
            os="windows",
            architecture="x86_64",
            name=f"{family}-{day:%Y.%m.%d}",
            day=day,
            latest_path=f"/aws/service/ami-windows-latest/{family}",
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
