"""The zones whose nodes cannot reach their cluster."""

from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend

_disconnected: set[str] = set()


def set_reachable(zone: str, reachable: bool) -> None:
    # A misspelt name would let a test pass without its outage ever happening.
    if not any(each.name == zone for zones in RegionsAndZonesBackend.zones.values() for each in zones):
        raise ValueError(f"AWS has no zone {zone}.")
    (_disconnected.discard if reachable else _disconnected.add)(zone)


def is_reachable(zone: str) -> bool:
    return zone not in _disconnected
