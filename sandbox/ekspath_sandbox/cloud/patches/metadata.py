"""Instance metadata: the account's defaults, and the stricter tag keys that an instance needs to show its tags."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ekspath_sandbox.cloud.calls import AwsError, Call, handles
from ekspath_sandbox.documents import Json

_SETTINGS = ("HttpEndpoint", "HttpPutResponseHopLimit", "HttpTokens", "InstanceMetadataTags")
_TAG_KEY = re.compile(r"[0-9a-zA-Z\-_+=,.@:]{1,255}")
_RESERVED_KEYS = (".", "..", "_index")

_defaults: defaultdict[str, Json] = defaultdict(dict)
"""By region."""


def options(region: str, given: Json, tag_keys: Iterable[str]) -> Json:
    """The options of an instance that is launched with these, and the account's defaults where they are silent."""
    merged = _defaults[region] | given
    for key in tag_keys if merged.get("InstanceMetadataTags") == "enabled" else ():
        if not _TAG_KEY.fullmatch(key) or key in _RESERVED_KEYS:
            raise AwsError(
                "InvalidParameterValue",
                f"'{key}' is not a valid tag key. Tag keys must match pattern ({_TAG_KEY.pattern}), "
                f"and must not be a reserved name {_RESERVED_KEYS}.",
            )
    return merged


@handles("ec2", "ModifyInstanceMetadataDefaults")
def _modify_defaults(call: Call) -> Json:
    merged = _defaults[call.region] | {key: call.params[key] for key in call.params.keys() & _SETTINGS}
    _defaults[call.region] = {key: value for key, value in merged.items() if value not in ("no-preference", -1)}
    return {"Return": True}


@handles("ec2", "GetInstanceMetadataDefaults")
def _get_defaults(call: Call) -> Json:
    return {"AccountLevel": _defaults[call.region] | {"ManagedBy": "account"}}
