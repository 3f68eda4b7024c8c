"""How a group gets from what it is to what it is meant to be: its image, its size, and whether it rolls."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ekspath.account.facts import Image
from ekspath.account.live import LiveGroup, Tag, TemplateRecord
from ekspath.plan.launch_template import bootstrap, template_settings
from ekspath.plan.names import digest
from ekspath.plan.node_group import GroupPlan
from ekspath.plan.node_role import NodeRolePlan
from ekspath.plan.user_data import Bootstrap

CUSTOM = "CUSTOM"


@dataclass(frozen=True)
class Rollout:
    group: GroupPlan
    role: NodeRolePlan

    @cached_property
    def live(self) -> LiveGroup | None:
        """The group as it is. After an interrupted replacement, the one that is nearest to the file."""
        same = self.group.context.live.groups.get(self.group.name, [])
        return min(same, key=lambda live: (len(self._differences(live)), live.failed, -live.size), default=None)

    def _differences(self, live: LiveGroup) -> list[str]:
        """The options whose edit cannot be made to this group while its nodes keep running."""
        group, spec = self.group, self.group.spec
        same_mark = live.tags.get(Tag.ROLE) == self.role.mark
        same_arn = live.role_arn == self.role.given_arn if self.role.given_arn else same_mark
        subnets = self._subnet_ids()
        moves = subnets is not None and self.leaves_subnets(live, subnets)
        differences = {"kind": live.kind is not spec.kind}
        if group.is_managed:
            custom = live.template.ami_type == CUSTOM
            types = frozenset(() if group.type_in_template else group.type_names)
            differences |= {
                "instanceTypes": live.instance_types != types,
                "capacity": live.capacity != spec.capacity.name,
                "image": custom != group.has_custom_image,
                "os": not custom and group.family is not None and live.template.ami_type != group.family.ami_type,
                "role": not same_arn,
                "zones": moves,
            }
        else:
            # Its nodes outlive a template, so they must keep their instance profile and their placement group.
            differences |= {
                "role": not (same_mark and same_arn),
                "efa": Tag.PLACED in live.tags and not group.has_placement_group,
                "zones": moves,
            }
        return [key for key, differs in differences.items() if differs]

    def leaves_subnets(self, live: LiveGroup, wanted: frozenset[str]) -> bool:
        """A managed group's subnets are fixed. An Auto Scaling group can take more."""
        return live.subnet_ids != wanted if self.group.is_managed else not live.subnet_ids <= wanted

    def _subnet_ids(self) -> frozenset[str] | None:
        """The group's subnets, with a stand-in for each that is still to be made. None where they are Outputs."""
        vpc = self.group.context.live.vpc
        made = {(subnet.tier, subnet.zone_id): subnet.id for subnet in (vpc.subnets if vpc else ())}
        ids = [
            made.get((subnet.tier, subnet.zone.key), "new") if subnet.id is None and subnet.zone else subnet.id
            for subnet in self.group.subnets
        ]
        known = [each for each in ids if isinstance(each, str)]
        return frozenset(known) if len(known) == len(ids) else None

    @cached_property
    def replacing_edits(self) -> list[str]:
        return self._differences(self.live) if self.live else []

    @property
    def replaces(self) -> bool:
        return bool(self.replacing_edits) or self.loses_pin or (self.live is not None and self.live.failed)

    def _published(self, release: str | None) -> Image | None:
        group, images = self.group, self.group.context.account.images
        return images.get((group.family.ami_type, group.version, release)) if group.family else None

    @property
    def newest(self) -> Image | None:
        return self._published(None)

    @cached_property
    def _kept(self) -> Image | None:
        """The image in use, if it is of the family and the Kubernetes version that the group is meant to have."""
        group, live = self.group, self.live
        if not (live and group.family) or live.kind is not group.spec.kind:
            return None
        same = (live.template.ami_type, live.template.version) == (group.family.ami_type, group.version)
        return Image(live.template.image_id, live.template.release) if same else None

    @cached_property
    def _wanted(self) -> Image | None:
        pin = self.group.spec.image.release
        if pin is None:
            return self._kept or self.newest
        if self._kept and self._kept.release == pin:
            return self._kept
        return self._published(pin) or Image("", pin)

    # The provider sends a managed group's version and release only where they have changed. For one that an update
    # does not name, EKS takes the cluster's version or the newest release.

    @property
    def _in_place(self) -> LiveGroup | None:
        """The managed group that the run keeps, if its image is one of EKS's."""
        return self.live if self.group.is_managed and self._wanted and not self.replacing_edits else None

    @property
    def _roll_ends_hold(self) -> bool:
        live = self._in_place
        return live is not None and self.group.is_held_back and live.template.version == self.group.version

    @property
    def _roll_takes_newest(self) -> bool:
        live, wanted, newest = self._in_place, self._wanted, self.newest
        return bool(live and wanted and newest and live.template.release == wanted.release != newest.release)

    @property
    def roll_would_lose_pin(self) -> bool:
        """Whether the group cannot roll and keep the release or the version that the file pins."""
        return self._roll_ends_hold or (self._roll_takes_newest and self.group.spec.image.release is not None)

    @cached_property
    def _rolls(self) -> bool:
        return self.template_changes or self._differs_from(self._wanted)

    @property
    def loses_pin(self) -> bool:
        return self.roll_would_lose_pin and self._rolls

    @property
    def takes_newest(self) -> bool:
        """Whether a group with no pin moves to the newest release, since its nodes roll anyway."""
        return self._roll_takes_newest and not self.roll_would_lose_pin and self._rolls

    @property
    def image(self) -> Image | None:
        return self.newest if self.takes_newest else self._wanted

    @cached_property
    def settings(self) -> dict[str, Any]:
        group = self.group
        stock = None if group.is_managed or not self._wanted else self._wanted.id
        return template_settings(group, group.spec.image.id if group.has_custom_image else stock)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return bootstrap(self.group)

    @cached_property
    def record(self) -> TemplateRecord:
        """What the template is made from, apart from its tags."""
        group, spec = self.group, self.group.spec
        wiring = [sorted(map(digest, spec.security_groups)), group.has_security_group, group.efa_interfaces]
        if group.is_managed:
            return TemplateRecord(digest([self.settings, self.bootstrap, wiring], 16))
        fingerprint = digest([self.settings, self.bootstrap, wiring, self.role.spec.instance_profile], 16)
        if group.family and self._wanted:
            return TemplateRecord(
                fingerprint, group.family.ami_type, group.version, self._wanted.release, self._wanted.id
            )
        return TemplateRecord(fingerprint, CUSTOM)

    @cached_property
    def template_changes(self) -> bool:
        live = self.live
        return live is not None and (live.template.fingerprint != self.record.fingerprint or live.roll_unfinished)

    @property
    def image_changes(self) -> bool:
        return self._differs_from(self.image)

    def _differs_from(self, image: Image | None) -> bool:
        now = self.live and self.live.template
        return bool(now and image and (now.version, now.release) != (self.group.version, image.release))

    @property
    def keeps_instance_tags(self) -> bool:
        """Whether the tags in the template wait for the next edit that rolls the nodes, since new ones would too.

        Meanwhile the Auto Scaling group gives new instances the tags of today.
        """
        live = self.live
        return live is not None and self.group.rolls_on_edit and live.template.fingerprint == self.record.fingerprint

    @cached_property
    def instance_tags(self) -> dict[str, str]:
        group, context = self.group, self.group.context
        tags = {"Name": f"{context.cluster.name}-{group.name}"} | context.tags(context.owner.groups, group.spec.tags)
        if not group.is_managed and group.family:
            tags[Tag.KUBERNETES.value] = group.version
        return tags

    @property
    def size_range(self) -> str:
        return f"{self.group.spec.size.min}-{self.group.spec.size.effective_max}"

    @property
    def marks(self) -> dict[str, str]:
        """What later runs need to know of the group."""
        marks = {Tag.GROUP: self.group.name, Tag.SIZE: self.size_range, Tag.ROLE: self.role.mark}
        marks[Tag.TEMPLATE] = str(self.record)
        marks[Tag.PLACED] = "true" if self.group.has_placement_group else ""
        # A group that failed to start never recovers, yet matches the file. This gives Pulumi a difference to replace.
        if live := self.live:
            marks[Tag.RETRY_OF] = live.physical_name if live.failed else live.tags.get(Tag.RETRY_OF, "")
        return {mark.value: value for mark, value in marks.items() if value}

    @property
    def size(self) -> int:
        size = self.group.spec.size
        same = self.group.context.live.groups.get(self.group.name, [])
        return min(max(size.min, *(live.size for live in same)), size.effective_max) if same else size.effective_initial

    @property
    def leaves_size_alone(self) -> bool:
        """Whether Pulumi may ignore the desired size.

        Ignoring keeps the value in the state, which an autoscaler has long outdated. That is safe only while the
        provider will not send it, which it does with any change of range and for a replacement.
        """
        live, spec = self.live, self.group.spec
        unforeseeable = spec.allow_replacement and (self.has_unknown_role or self.has_unknown_subnets)
        if live is None or self.replaces or unforeseeable:
            return False
        return self.size_range == f"{live.min}-{live.max}" == live.tags.get(Tag.SIZE)

    @property
    def has_unknown_role(self) -> bool:
        """Whether it is an Output, so that a replacement cannot be foreseen."""
        return self.role.spec.is_given and self.role.given_arn is None

    @property
    def has_unknown_subnets(self) -> bool:
        return self._subnet_ids() is None
