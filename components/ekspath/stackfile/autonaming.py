"""`pulumi:autonaming`. Where a name has no random part, the engine deletes first, whatever the program asks for."""

import re
from collections.abc import Iterator, Mapping

from ekspath.findings import Finding

AUTONAMING = "pulumi:autonaming"

# Nodes or pods depend on these until their replacements are there.
_CREATED_FIRST = (
    "aws:autoscaling/group:Group",
    "aws:ec2/launchTemplate:LaunchTemplate",
    "aws:ec2/placementGroup:PlacementGroup",
    "aws:ec2/securityGroup:SecurityGroup",
    "aws:eks/accessEntry:AccessEntry",
    "aws:eks/fargateProfile:FargateProfile",
    "aws:eks/nodeGroup:NodeGroup",
    "aws:iam/instanceProfile:InstanceProfile",
    "aws:iam/role:Role",
)
_RANDOM = re.compile(r"\$\{((hex|alphanum|string|num)\(\d+\)|uuid)\}")


def autonaming_findings(setting: object) -> Iterator[Finding]:
    aws = _section(setting, "providers", "aws")
    for token in _CREATED_FIRST:
        # The most specific section that has a mode or a pattern counts.
        sections = (_section(aws, "resources", token), aws, _section(setting))
        naming = next((each for each in sections if each.keys() & {"mode", "pattern"}), {})
        pattern = naming.get("pattern")
        if naming.get("mode") in ("verbatim", "disabled") or (isinstance(pattern, str) and not _RANDOM.search(pattern)):
            message = (
                "It gives names no random part, so Pulumi would delete a node group, or a resource that nodes use, "
                "before it creates the replacement."
            )
            fix = "add `${hex(7)}` to the pattern, or set `providers.aws.mode: default`."
            yield Finding("autonaming-deletes-first", (AUTONAMING,), message, fix)
            return


def _section(value: object, *keys: str) -> Mapping[str, object]:
    section = value if isinstance(value, Mapping) else {}
    return _section(section.get(keys[0]), *keys[1:]) if keys else section
