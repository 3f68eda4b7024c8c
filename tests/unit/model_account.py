"""A fake account in which groups have nodes, and in which the state and AWS can differ.

It follows the AWS provider: an update compares the inputs with the state, sends only what differs, and is recorded
as done even where it fails. EKS gives a roll that names no release the newest one.
"""

from copy import deepcopy
from itertools import count

from ekspath.testing import FakeAccount, deploy, review
from tests.day_two_model import Preview

TEMPLATE, MANAGED, SCALING = "LaunchTemplate", "NodeGroup", "Group"
_NUMBERS = count(1)


class CallFailedError(Exception):
    pass


def _scaling(group):
    return group.get("scalingConfig") or {
        "minSize": group["minSize"],
        "maxSize": group["maxSize"],
        "desiredSize": group["desiredCapacity"],
    }


class ModelAccount(FakeAccount):
    """A resource's `outputs` are what the provider starts from: the state, after its refresh if there is one."""

    def __init__(self):
        super().__init__()
        self.cloud, self.owners, self.nodes, self.asked, self.replaced = {}, {}, {}, {}, []
        self.fault, self.failed, self.steps = None, False, []

    def answer(self, token, arguments):
        function = token.rpartition(":")[2]
        if function in ("getNodeGroups", "getAmiIds"):
            return {
                "names": [
                    key for key in self.nodes if ("nodeGroupName" in self.cloud[key]) == (function == "getNodeGroups")
                ]
            }
        if function in ("getNodeGroup", "getGroup", "getLaunchTemplate"):
            key = arguments.get("nodeGroupName") or arguments.get("name") or arguments["id"]
            self.answers[function] = None
            return self.cloud[key] if key in self.cloud else super().answer(token, arguments)
        return super().answer(token, arguments)

    def provide(self, token, name, inputs, earlier, replace):
        kind, old = token.rpartition(":")[2], earlier.outputs if earlier else {}
        if kind == "Addon" and "cni" in name and old and old["configurationValues"] != inputs["configurationValues"]:
            self.failed |= self.fault == ("eks", "UpdateAddon")
        if kind not in (TEMPLATE, MANAGED, SCALING):
            return super().provide(token, name, inputs, earlier, replace)
        usual = super().provide(token, f"{name}-{next(_NUMBERS)}", inputs, None, False)
        usual["id"] = usual["id"] if kind == TEMPLATE else usual["name"]
        skipped = old or usual | {"skipped": True}
        keys = {*inputs, *self.asked.get(old.get("id"), ())}
        changed = {key for key in keys if inputs.get(key) != old.get(key)}
        # Templates do not wait for the CNI, and groups do.
        if not changed or (self.failed and kind != TEMPLATE):
            return skipped
        self.steps.append((kind, name, sorted(changed)))
        fixed = {"instanceTypes", "capacityType", "amiType", "nodeRoleArn", "subnetIds"} & changed
        try:
            if not old or replace or fixed:
                return self._create(kind, name, usual, inputs, old)
            self.asked[old["id"]] = set(inputs)
            update = {TEMPLATE: self._new_version, MANAGED: self._update_managed, SCALING: self._update_scaling}[kind]
            live = self.cloud[old["id"]]
            claimed = {key: value for key, value in old.items() if key not in changed} | inputs
            update(live, deepcopy(inputs), changed)
            return deepcopy(live)
        except CallFailedError:
            self.failed = True
            return skipped if not old or replace or fixed else claimed

    def _call(self, *call):
        if self.fault == call:
            raise CallFailedError

    def _create(self, kind, name, outputs, inputs, old):
        if kind == MANAGED:
            self._call("eks", "CreateNodegroup")
        self.cloud[outputs["id"]], self.asked[outputs["id"]] = deepcopy(outputs), set(inputs)
        self.replaced += [old["id"]] if old else []
        if kind != TEMPLATE:
            self.owners[outputs["id"]], self.nodes[outputs["id"]] = name.removeprefix("eks-"), []
            self.resize(self.cloud[outputs["id"]])
        return outputs

    @staticmethod
    def _set(live, inputs, keys):
        for key in keys:
            live.pop(key, None)
            live.update({key: inputs[key]} if key in inputs else {})

    def _new_version(self, live, inputs, changed):
        if changed - {"tags"}:
            self._call("ec2", "CreateLaunchTemplateVersion")
            live["latestVersion"] += 1
            changed = {*changed, *inputs}
        self._set(live, inputs, changed)

    def _update_managed(self, live, inputs, changed):
        if "tags" in changed:
            self._call("eks", "TagResource")
            live["tags"] = inputs["tags"]
        if changed & {"launchTemplate", "releaseVersion"}:
            self._call("eks", "UpdateNodegroupVersion")
            release = inputs["releaseVersion"] if "releaseVersion" in changed else self.newest_release()
            assert release >= live["releaseVersion"], "EKS does not roll back"
            if (inputs["launchTemplate"], release) != (live["launchTemplate"], live["releaseVersion"]):
                self.nodes[live["id"]].clear()
            live |= {"launchTemplate": inputs["launchTemplate"], "releaseVersion": release}
            self.resize(live)
        if rest := changed - {"tags", "launchTemplate", "releaseVersion"}:
            self._call("eks", "UpdateNodegroupConfig")
            self._set(live, inputs, rest)
            self.resize(live)

    def _update_scaling(self, live, inputs, changed):
        if changed - {"tags"}:
            self._call("autoscaling", "UpdateAutoScalingGroup")
        if (
            "launchTemplate" in changed
            and "instanceRefresh" in inputs
            and inputs["launchTemplate"] != live["launchTemplate"]
        ):
            self.nodes[live["id"]].clear()
        self._set(live, inputs, changed)
        live["desiredCapacity"] = min(max(live["desiredCapacity"], live["minSize"]), live["maxSize"])
        self.resize(live)

    def resize(self, group):
        sizes, nodes = _scaling(group), self.nodes[group["id"]]
        assert sizes["minSize"] <= sizes["desiredSize"] <= sizes["maxSize"]
        nodes[:] = [*nodes, *(next(_NUMBERS) for _ in range(sizes["desiredSize"]))][: sizes["desiredSize"]]

    def newest_release(self):
        return f"1.36.2-202607{10 + self.releases}"

    def remove(self, key):
        self.cloud.pop(key, None)
        self.nodes.pop(key, None)

    def read_back(self):
        for resource in self.resources:
            if resource.outputs.get("id") in self.asked:
                live = deepcopy(self.cloud.get(resource.outputs["id"], {}))
                resource.outputs.clear()
                resource.outputs.update(live)

    def run(self, spec, refresh, fault):
        """An update. Deletes come last, and only if nothing has failed."""
        self.fault, self.failed, self.steps = fault, False, []
        if refresh:
            self.read_back()
        before = [each for each in self.resources if each.outputs or not each.type.startswith("aws:")]
        declared = {each.urn: each for each in deploy(spec, self).resources}
        left = [each for each in before if each.urn not in declared]
        doomed = [*self.replaced, *(each.outputs["id"] for each in left if each.outputs.get("id") in self.asked)]
        self.steps += [("delete", key) for key in doomed]
        self.failed |= fault == ("eks", "DeleteNodegroup") and any(
            "nodeGroupName" in self.cloud.get(key, ()) for key in doomed
        )
        self.resources = [each for each in declared.values() if not each.outputs.get("skipped")] + left * self.failed
        if not self.failed:
            self.replaced = []
            for key in doomed:
                self.remove(key)
        return not self.failed


class MockWorld:
    def __init__(self, spec):
        self.account, self.deployed = ModelAccount(), None
        assert self.up(spec, False, None)

    def preview(self, spec, refresh):
        found = review(spec, self.account).findings
        refused = any(each.severity == "error" for each in found)
        findings = {(each.code, each.dotted_path): each.message for each in found if each.code != "addon-newer"}
        # A mock preview has no diff, so a copy of the account is updated in its place.
        trial = deepcopy(self.account) if spec is self.deployed and not refused else None
        return Preview(refused, findings, trial.steps if trial and trial.run(spec, refresh, None) else [])

    def up(self, spec, refresh, fault):
        succeeded = self.account.run(spec, refresh, fault)
        self.deployed = spec if succeeded else None
        return succeeded

    def nodes(self):
        found = {}
        for key, nodes in self.account.nodes.items():
            found.setdefault(self.account.owners[key], set()).update(nodes)
        return found

    def newest_release(self):
        return self.account.newest_release()

    def publish(self):
        self.account.releases += 1

    def refresh(self):
        self.account.read_back()
        self.account.resources = [
            each for each in self.account.resources if each.outputs or not each.type.startswith("aws:")
        ]
        for resource in self.account.resources:
            resource.state.clear()
            resource.state.update(deepcopy(resource.outputs))

    def _group(self, name):
        return next(self.account.cloud[key] for key in reversed(self.account.nodes) if self.account.owners[key] == name)

    def _resize(self, name, more_room):
        group = self._group(name)
        sizes = group.get("scalingConfig", group)
        sizes["maxSize"] += more_room
        key = "desiredSize" if "scalingConfig" in group else "desiredCapacity"
        sizes[key] = sizes["maxSize"] if sizes[key] < sizes["maxSize"] else sizes["minSize"]
        self.account.resize(group)

    def scale(self, name):
        self._resize(name, 0)

    def widen(self, name):
        self._resize(name, 1)

    def add_template_version(self, name):
        template = self.account.cloud[self._group(name)["launchTemplate"]["id"]]
        template.update(latestVersion=template["latestVersion"] + 1, description="", userData="")

    def untag(self, name):
        self._group(name)["tags"].clear()

    def delete(self, name):
        self.account.remove(self._group(name)["id"])
