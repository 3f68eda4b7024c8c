"""The model of tests/day_two_model.py, with the real engine and provider. Instance IDs are the judge.

`EKSPATH_SEEDS=10 EKSPATH_STEPS=40 pytest` tries more sequences, and longer ones.
"""

import os

import pytest

from ekspath_sandbox import Sandbox
from tests.day_two_model import GROUPS, Days, Preview
from tests.e2e.day_two import TWO_ZONES, Deployment, changed, findings
from tests.stacks import ROOT, patched

SPEC = patched({"network": TWO_ZONES, "access": {"mode": "API"}, "nodeGroups": GROUPS})
FIRST_SEED = int(os.environ.get("EKSPATH_FIRST_SEED", "0"))
RELEASE = "/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/release_version"


class SandboxWorld:
    def __init__(self, sandbox):
        self.live = Deployment(sandbox.project(ROOT), SPEC)
        self.live.up()

    def preview(self, spec, refresh):
        self.live.spec = spec
        self.live.write()
        result = self.live.stack.preview("--parallel=32", *["--refresh"] * refresh, check=False)
        assert not result.exit_code or "ekspath refused" in result.output, result.output
        return Preview(bool(result.exit_code), findings(result), sorted(changed(result)))

    def up(self, spec, refresh, fault):
        control = self.live.control
        if fault:
            control.fail(*fault, times=100)
        result = self.live.stack.up("--parallel=32", *["--refresh"] * refresh, check=False)
        if fault:
            control.fail(*fault, times=0)
        control.settle()
        assert not result.exit_code or "told to fail" in result.output, result.output
        assert control.join_failures() == []
        return not result.exit_code

    def _groups(self):
        """Each Auto Scaling group with its name in the file, oldest first. Tags may be gone, so names tell."""
        found = []
        for each in self.live.scaling.describe_auto_scaling_groups()["AutoScalingGroups"]:
            _, name, stamp = each["AutoScalingGroupName"].split("-")[:3]
            found.append((stamp, name, each))
        return [(name, each) for _, name, each in sorted(found, key=lambda each: each[0])]

    def nodes(self):
        found = {}
        for name, each in self._groups():
            found.setdefault(name, set()).update(instance["InstanceId"] for instance in each["Instances"])
        return found

    def _find(self, name):
        """The newest Auto Scaling group of this name, and the EKS group that it belongs to, if there is one."""
        group = dict(self._groups())[name]
        managed = {tag["Key"]: tag["Value"] for tag in group["Tags"]}.get("eks:nodegroup-name")
        described = managed and self.live.eks.describe_nodegroup(clusterName=self.live.name, nodegroupName=managed)
        return group, described and described["nodegroup"]

    def newest_release(self):
        return self.live.sandbox.client("ssm").get_parameter(Name=RELEASE)["Parameter"]["Value"]

    def publish(self):
        self.live.control.publish()

    def refresh(self):
        self.live.stack.refresh("--parallel=32")

    def _resize(self, name, more_room):
        group, _ = self._find(name)
        most = group["MaxSize"] + more_room
        size = most if group["DesiredCapacity"] < most else group["MinSize"]
        self.live.scaling.update_auto_scaling_group(
            AutoScalingGroupName=group["AutoScalingGroupName"], MaxSize=most, DesiredCapacity=size
        )
        self.live.control.settle()

    def scale(self, name):
        self._resize(name, 0)

    def widen(self, name):
        self._resize(name, 1)

    def add_template_version(self, name):
        group, managed = self._find(name)
        template = managed["launchTemplate"]["id"] if managed else group["LaunchTemplate"]["LaunchTemplateId"]
        self.live.ec2.create_launch_template_version(
            LaunchTemplateId=template, SourceVersion="1", LaunchTemplateData={"EbsOptimized": True}
        )

    def untag(self, name):
        group, managed = self._find(name)
        if managed and (keys := [key for key in managed["tags"] if key.startswith("ekspath:")]):
            self.live.eks.untag_resource(resourceArn=managed["nodegroupArn"], tagKeys=keys)
        elif ours := [tag for tag in group["Tags"] if tag["Key"].startswith("ekspath:")]:
            self.live.scaling.delete_tags(Tags=ours)

    def delete(self, name):
        group, managed = self._find(name)
        if managed:
            self.live.eks.delete_nodegroup(clusterName=self.live.name, nodegroupName=managed["nodegroupName"])
        else:
            self.live.scaling.delete_auto_scaling_group(
                AutoScalingGroupName=group["AutoScalingGroupName"], ForceDelete=True
            )
        self.live.control.settle()


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + int(os.environ.get("EKSPATH_SEEDS", "2"))))
def test_what_the_preview_says_is_what_happens(seed):
    with Sandbox() as sandbox:
        Days(SandboxWorld(sandbox), SPEC, seed).live(int(os.environ.get("EKSPATH_STEPS", "7")))
