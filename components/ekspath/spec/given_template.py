"""A team's own launch template."""

from ekspath.spec.base import Spec, option, required
from ekspath.spec.values import Count, Text


class LaunchTemplateSpec(Spec):
    """Your own launch template for a managed group, by its ID or its name. ekspath never changes it."""

    id: Text | None = option(None, "The template's ID.")
    name: Text | None = option(None, "Its name.")
    version: Count = required(1, "The number of the version to run. Changing it rolls the group.", ge=1)

    @property
    def id_or_name(self) -> str:
        return self.id or self.name or ""
