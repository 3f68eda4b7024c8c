"""The Kubernetes versions on offer. The calendar stands still, so that a rehearsal gives the same result next year."""

from datetime import UTC, datetime, timedelta

from ekspath_sandbox.documents import Json
from ekspath_sandbox.eks.calls import Call, operation

DEFAULT = "1.36"
_TODAY = datetime(2027, 1, 2, tzinfo=UTC)
_STANDARD_SUPPORT_ENDS = {
    "1.37": datetime(2027, 12, 1, tzinfo=UTC),
    "1.36": datetime(2027, 8, 2, tzinfo=UTC),
    "1.35": datetime(2027, 3, 27, tzinfo=UTC),
    "1.34": datetime(2026, 12, 2, tzinfo=UTC),
    "1.33": datetime(2026, 7, 29, tzinfo=UTC),
    "1.32": datetime(2026, 3, 23, tzinfo=UTC),
    "1.31": datetime(2025, 11, 26, tzinfo=UTC),
}


def _extended_support_ends(version: str) -> datetime:
    standard = _STANDARD_SUPPORT_ENDS[version]
    return standard.replace(year=standard.year + 1)


def status(version: str) -> str:
    if version not in _STANDARD_SUPPORT_ENDS or _extended_support_ends(version) < _TODAY:
        return "UNSUPPORTED"
    return "EXTENDED_SUPPORT" if _STANDARD_SUPPORT_ENDS[version] < _TODAY else "STANDARD_SUPPORT"


SUPPORTED = [version for version in _STANDARD_SUPPORT_ENDS if status(version) != "UNSUPPORTED"]


@operation
def describe_cluster_versions(call: Call) -> Json:
    everything = call.get("includeAll") or call.get("clusterVersions") or call.get("versionStatus") == "UNSUPPORTED"
    rows = [
        {
            "clusterVersion": version,
            "clusterType": "eks",
            "defaultPlatformVersion": "eks.1",
            "defaultVersion": version == DEFAULT,
            "releaseDate": (_STANDARD_SUPPORT_ENDS[version] - timedelta(days=426)).timestamp(),
            "endOfStandardSupportDate": _STANDARD_SUPPORT_ENDS[version].timestamp(),
            "endOfExtendedSupportDate": _extended_support_ends(version).timestamp(),
            "status": status(version).lower().replace("_", "-"),
            "versionStatus": status(version),
            "kubernetesPatchVersion": f"{version}.2",
        }
        for version in (_STANDARD_SUPPORT_ENDS if everything else SUPPORTED)
        if version in (call.get("clusterVersions") or [version]) and (version == DEFAULT or not call.get("defaultOnly"))
    ]
    keys = ("clusterType", "status", "versionStatus")
    return {"clusterVersions": [row for row in rows if all(call.get(key, row[key]) == row[key] for key in keys)]}
