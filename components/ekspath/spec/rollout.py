"""A node group's image, and how its running nodes are replaced."""

from ekspath.spec.base import Choice, Spec, option
from ekspath.spec.values import (
    Count,
    ImageId,
    Many,
    Text,
)


class RolloutPolicy(Choice):
    MANUAL = "manual"
    ROLLING = "rolling"


class ImageSpec(Spec):
    """The nodes' image. Default: the newest at creation, then kept until the Kubernetes version changes."""

    id: ImageId | None = option(None, "Your own image, built on the group's `os`.")
    release: Text | None = option(None, "A release of the EKS image, such as `1.36.2-20260714`.")


class RolloutSpec(Spec):
    """How running nodes are replaced after an edit."""

    shorthand = "policy"

    policy: RolloutPolicy | None = option(
        None,
        "Self-managed groups: `manual` (the default) leaves running nodes alone; "
        "`rolling` starts an instance refresh, which drains nothing.",
    )
    max_unavailable: Count | None = option(None, "Managed groups: nodes updated at once. Default: 1.", ge=1, le=100)
    max_unavailable_percent: Count | None = option(None, "The share of nodes updated at once.", ge=1, le=100)
    surge: bool = option(True, "Start new nodes before old ones go. Turn it off where capacity is scarce.")
    force: bool = option(False, "Managed groups: go on when a disruption budget blocks a drain.")
    after: Many[Text] = option([], "Groups that are updated before this one.")
