"""Random days in the life of a stack, and what must hold through them. It runs on mocks and in the sandbox.

1. The nodes that an update ends are exactly those that its preview announced.
2. A preview with no error deploys.
3. The last good file always deploys again.
4. A second preview is empty. Where the preview asked for `--refresh` and did not get it, that update comes first.

A `world` has a deployed stack. It previews and updates it, changes it by hand, and tells which nodes run.
"""

from random import Random
from typing import NamedTuple

from tests.stacks import patched

SIZE = {"min": 1, "max": 3}
GROUPS = {
    "system": {"instanceTypes": ["m7i.large"], "size": SIZE},
    "web": {"instanceTypes": ["m7i.large"], "size": SIZE, "allowReplacement": True},
    "rolled": {"kind": "self-managed", "instanceTypes": ["m7i.large"], "size": SIZE, "rollout": {"policy": "rolling"}},
    "own": {"kind": "self-managed", "instanceTypes": ["m7i.large"], "size": SIZE},
}
FAULTS = [
    ("ec2", "CreateLaunchTemplateVersion"),
    ("eks", "UpdateAddon"),
    ("eks", "TagResource"),
    ("eks", "UpdateNodegroupVersion"),
    ("eks", "UpdateNodegroupConfig"),
    ("eks", "CreateNodegroup"),
    ("eks", "DeleteNodegroup"),
    ("autoscaling", "UpdateAutoScalingGroup"),
]
_ENDS_ALL = ("will roll", "will be replaced")


class Preview(NamedTuple):
    refused: bool
    findings: dict
    """The text of each, by its code and path."""
    changes: list


class Days:
    def __init__(self, world, spec, seed):
        self.world, self.random, self.log = world, Random(seed), []
        self.spec = self.last_good = spec
        self.releases = [world.newest_release()]

    def live(self, steps):
        choices = [self.edit] * 6 + [self.revert] * 2 + [self.update, self.publish, self.refresh] + [self.by_hand] * 3
        try:
            while len(self.log) < steps:
                self.random.choice(choices)()
            self.revert(may_fail=False)
        except Exception as error:
            error.add_note("\n".join(map(str, self.log)))
            raise

    def edit(self):
        pick, groups = self.random.choice, self.spec["nodeGroups"]
        cni = {"config": {"env": {"WARM_IP_TARGET": pick(["2", "3"])}}}
        edit = {"addons": pick([{}, {"vpc-cni": cni}]), "nodeGroups": {}}
        for name in self.random.sample(sorted(GROUPS), pick([1, 2])):
            options = [
                {"disk": pick([None, 60, 80])},
                {"disk": pick([None, 60, 80]), "image": None},
                {"preBootstrap": pick([None, "date"])},
                {"image": {"release": pick(self.releases[-2:])}},
                {"labels": {"team": pick([None, "red", "blue"])}},
                {"tags": {"cost": pick([None, "one", "two"])}},
                {"size": {"min": pick([1, 2]), "max": pick([2, 3, 4])}},
                {"instanceTypes": [pick(["m7i.large", "c7i.large"])]},
            ]
            if name == "rolled":
                options += [None, {"rollout": {"surge": pick([True, False])}}]
            elif name != "system":
                options += [None, {"kind": pick(["managed", "self-managed"])}]
            edit["nodeGroups"][name] = pick(options) if name in groups else GROUPS[name]
        self.log.append(("edit", edit))
        self.spec = patched(edit, self.spec)
        self.update()

    def revert(self, may_fail=True):
        self.log.append("revert")
        self.spec = self.last_good
        self.update(may_fail)

    def publish(self):
        self.log.append("publish")
        self.world.publish()
        self.releases.append(self.world.newest_release())

    def refresh(self):
        self.log.append("refresh")
        self.world.refresh()

    def by_hand(self):
        name = self.random.choice(sorted(self.world.nodes()))
        change = self.random.choice(["scale", "scale", "widen", "add_template_version", "untag", "delete"])
        self.log.append((change, name))
        getattr(self.world, change)(name)

    def update(self, may_fail=True, refresh=False):
        refresh = refresh or self.random.random() < 0.3
        fault = self.random.choice(FAULTS) if may_fail and self.random.random() < 0.45 else None
        self.log.append(("up", "--refresh" * refresh, fault))
        preview = self.world.preview(self.spec, refresh)
        if preview.refused:
            assert self.spec != self.last_good, ("the last good file deploys again", preview.findings)
            self.log.append("refused")
            self.spec = self.last_good
            return

        before = self.world.nodes()
        succeeded = self.world.up(self.spec, refresh, fault)
        after = self.world.nodes()
        assert succeeded or fault, "a preview with no error deploys"
        ended = {name: nodes - after.get(name, set()) for name, nodes in before.items()}
        certain, possible = _announced(preview)
        assert {name for name in ended if ended[name]} <= certain | possible, (preview.findings, ended)
        if not succeeded:
            self.log.append("failed")
            return
        assert all(ended[name] == before[name] for name in certain), (preview.findings, ended)
        assert after.keys() == self.spec["nodeGroups"].keys()
        self.last_good = self.spec
        if not refresh and any(code == "group-drifted" for code, _ in preview.findings):
            self.update(may_fail=False, refresh=True)
            return
        again = self.world.preview(self.spec, False)
        said = {code for code, _ in again.findings} - {"addon-newer", "image-newer"}
        assert (again.refused, again.changes, said) == (False, [], set()), again.findings


def _announced(preview):
    """The groups that are said to lose all of their nodes, and those that are said to lose some."""
    certain, possible = set(), set()
    for (code, path), text in preview.findings.items():
        name = path.split(".")[1] if path.startswith("nodeGroups.") else None
        if "no longer in the file" in text or (code == "group-changes" and any(each in text for each in _ENDS_ALL)):
            (possible if "no longer matches" in text else certain).add(name)
        elif code in ("group-shrinks", "group-removed"):
            possible.add(name)
    return certain, possible
