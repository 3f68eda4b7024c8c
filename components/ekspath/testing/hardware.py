"""Plausible instance types, read off their names. Only the fake account guesses like this."""

import re
from typing import Any

_NAME = re.compile(
    r"(?P<series>[a-z]+)(?P<generation>\d+)(?P<options>[a-z-]*)\.(?P<size>nano|micro|small|medium|large|(?P<times>\d*)xlarge|metal.*)"
)
_FIRST_ON_NITRO = {"c": 5, "m": 5, "r": 5, "t": 3}
# Interfaces, and addresses on each, where a size has fewer or more than a `large` of other series.
_BURSTABLE = {"nano": (2, 2), "micro": (2, 2), "small": (3, 4), "medium": (3, 6), "large": (3, 12)}
_OTHERS = {"medium": (2, 4)}


def describe_instance_type(name: str) -> dict[str, Any] | None:
    match = _NAME.fullmatch(name)
    if not match:
        return None
    series, options = match["series"], match["options"]
    vcpus = 2 if match["times"] is None else 4 * int(match["times"] or 1)
    interfaces, addresses = (3, 10) if vcpus == 2 else (4, 15) if vcpus < 16 else (8, 30) if vcpus < 64 else (15, 50)
    interfaces, addresses = (_BURSTABLE if series == "t" else _OTHERS).get(match["size"], (interfaces, addresses))
    cards = 4 if series in ("p", "trn") and vcpus >= 96 else 1
    return {
        "supportedArchitectures": ["arm64" if options.startswith("g") else "x86_64"],
        "defaultVcpus": vcpus,
        "supportedUsagesClasses": ["on-demand", "spot", *(["capacity-block"] if series in ("p", "trn") else [])],
        "maximumNetworkInterfaces": interfaces,
        "maximumIpv4AddressesPerInterface": addresses,
        "hypervisor": "xen" if int(match["generation"]) < _FIRST_ON_NITRO.get(series, 0) else "nitro",
        "burstablePerformanceSupported": series == "t",
        "efaSupported": vcpus >= 32,
        "efaMaximumInterfaces": cards,
        "gpuses": [{"count": 8 if series == "p" else 1, "manufacturer": "NVIDIA"}] if series in ("g", "p") else [],
        "neuronDevices": [{"count": 1}] if series in ("inf", "trn") else [],
        "instanceDisks": [{"count": cards}] if "d" in options or series in ("g", "i", "p") else [],
    }


def matching_types(filters: dict[str, str]) -> list[str]:
    """Two generations of the series that has this much memory for each vCPU."""
    vcpus, memory = int(filters["vcpu-info.default-vcpus"]), int(filters["memory-info.size-in-mib"])
    series = {2048.0: "c", 4096.0: "m", 8192.0: "r"}.get(memory / vcpus)
    size = {2: "large", 4: "xlarge"}.get(vcpus, f"{vcpus // 4}xlarge")
    kinds = ("g", "gd") if filters["processor-info.supported-architecture"] == "arm64" else ("a", "i", "id")
    exists = series and (vcpus == 2 or vcpus % 4 == 0)
    return [f"{series}{generation}{kind}.{size}" for generation in (6, 7) for kind in kinds if exists]
