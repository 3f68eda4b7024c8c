"""What `ekspath check` reads from the files is what the real Pulumi CLI passes to the program."""

import json

import pytest
import yaml

from ekspath.stackfile.project import StackFile
from ekspath.stackfile.reading import read_file

PROGRAM = """
import json

import pulumi
from ekspath.resources.config import read_stack

pulumi.export("vpcId", "vpc-0abc")
pulumi.export("subnets", pulumi.Output.secret(["subnet-01", "subnet-02"]))
if pulumi.get_stack() != "network":
    stack = read_stack()
    existing = vars(stack.cluster).get("network") and stack.cluster.network.existing
    result = {
        "passed": pulumi.Config("other").get_object("values"),
        "cluster": repr(stack.cluster),
        "findings": [[finding.code, finding.dotted_path, finding.line, finding.fix] for finding in stack.findings],
        "secrets": sorted(".".join(map(str, path)) for path in stack.secrets.secure),
        "checks": [check.__name__ for check in stack.checks],
        "entries": vars(stack.cluster).get("access") and [str(entry.arn) for entry in stack.cluster.access.entries],
        "existing": existing and [existing.vpc_id, existing.private_subnets],
    }
    pulumi.export("result", json.dumps(result))
"""
SHARED = """\
config:
  ekspath:checks: [rails]
  ekspath:defaults:
    value:
      tags: {team: platform}
      node_group_defaults: {disk: 1_00}
      access:
        entries:
          - {arn: "arn:aws:iam::123456789012:role/audit", policy: view}
          - {arn: "arn:aws:iam::123456789012:role/support", policy: view}
"""
AUDITOR = {"stack": "organization/team/network", "output": "auditor"}
STACK = """\
config:
  aws:region: us-east-1
  ekspath:cluster:
    name: demo
    version: "1.36"
"""
AS_TYPED = """\
    tags: &tags {a: yes, b: true, c: 1, d: 1:30}
    access:
    nodeGroups:
      good: {labels: {<<: *tags, a: own}, size: {min: 01, max: 1e1}, spot: {maxPrice: 0.50}}
      mangled: {version: 1.30, labels: {a: 007, b: 2027-01-02}, tags: {1.10: x}, size: 010}
  other:values:
    - [yes, No, on, y, True, FALSE, ~, null, "", 1:30, =, 1.36.2, 10.0.0.0/8, 2026-13-45, 1e999, 0x, -, 1_, .]
    - [0, -0, +1, 0123, 089, 0o17, 0x1F, 0b11, -0x1f, 1_000, 012345678901, 9007199254740993, 123456789012345678901234]
    - [1.0, 1.30, 1., .5, -.5, 1e3, 1E-7, 1e21, 1_0.5, !!str 012, !!float 3, !custom text, '1.30']
    - {a: , b: [], c: {}, d: [null], true: e, 1: f, <<: [{a: 1, g: 2}, {g: 3}]}
    - >
      folded
      text
"""


@pytest.fixture(scope="module")
def project(sandbox, program):
    source = program(PROGRAM, name="team")
    (source / "rails.py").write_text("def owner(plan):\n    return []\n")
    (source / "own_rails.py").write_text("def cost(plan):\n    return []\n")
    with (source / "Pulumi.yaml").open("a") as manifest:
        manifest.write(SHARED)
    return sandbox.project(source)


def seen_by_the_program(stack, *flags):
    stack.up(*flags)
    return json.loads(stack.outputs()["result"])


def test_the_file_and_the_program_read_the_same_values_and_mistakes(project):
    stack = project.stack("typed", STACK + AS_TYPED)
    file = StackFile.at(stack.file)
    offline, passed = read_file(file), file.config["other:values"].plain()
    result = seen_by_the_program(stack)
    assert json.dumps(passed, sort_keys=True) == json.dumps(result["passed"], sort_keys=True)
    assert [[each.code, each.dotted_path, each.line, each.fix] for each in offline.findings] == result["findings"]
    assert len(result["findings"]) == 5
    assert repr(offline.cluster.node_groups["good"]) in result["cluster"]
    assert repr(offline.cluster.node_group_defaults) in result["cluster"]
    assert (result["checks"], result["secrets"]) == (["owner"], [])


def test_the_program_adds_up_the_principals_and_checks_that_pulumi_does_not_pass_on(project):
    own = """\
    access:
      entries:
        - arn:aws:iam::123456789012:role/support: false
        - {arn: "arn:aws:iam::123456789012:role/devs", policy: edit}
  ekspath:defaults: {tags: {team: shop}}
  ekspath:checks: [own_rails]
"""
    stack = project.stack("adding", STACK + own)
    offline, result = read_file(StackFile.at(stack.file)), seen_by_the_program(stack)
    assert [arn.rpartition("/")[2] for arn in result["entries"]] == ["devs", "audit"]
    assert (result["cluster"], result["checks"]) == (repr(offline.cluster), ["cost", "owner"])
    assert [[each.code, each.dotted_path, each.line, each.fix] for each in offline.findings] == result["findings"]
    assert [finding[0] for finding in result["findings"]] == ["defaults-replaced", "checks-inherited"]


def test_the_program_knows_which_values_are_secure(project):
    stack = project.stack("secure", STACK)
    stack.pulumi("config", "set", "--secret", "--path", "ekspath:cluster.tags.token", "hunter2")
    result = seen_by_the_program(stack)
    assert (result["secrets"], result["findings"]) == (["tags.token"], [])
    assert read_file(StackFile.at(stack.file)).findings == []


@pytest.fixture(scope="module")
def network(project):
    project.stack("network").up()


def test_outputs_of_another_stack_are_resolved_and_a_missing_one_is_a_finding(project, network):
    existing = """\
    network:
      existing:
        vpcId: {stack: organization/team/network, output: vpcId}
        privateSubnets: {stack: organization/team/network, output: subnets}
        publicSubnets: {stack: organization/team/network, output: public}
"""
    result = seen_by_the_program(project.stack("borrower", STACK + existing))
    assert result["existing"] == ["vpc-0abc", ["subnet-01", "subnet-02"]]
    assert result["secrets"] == ["network.existing.privateSubnets"]
    assert result["findings"] == [["output-missing", "network.existing.publicSubnets", 10, "use subnets or vpcId."]]


def test_a_missing_output_among_principals_that_pulumi_does_not_pass_on_is_a_finding(project, network):
    stack = project.stack("own-defaults", STACK + "  ekspath:defaults: {access: {entries: {inherited: true}}}\n")
    manifest = StackFile.at(stack.file).project.file
    shared = manifest.read_text()
    settings = yaml.safe_load(shared)
    settings["config"]["ekspath:defaults"]["value"]["access"] = {"entries": [AUDITOR]}
    manifest.write_text(yaml.safe_dump(settings))
    line = manifest.read_text().splitlines().index("        - output: auditor") + 1
    try:
        findings = seen_by_the_program(stack)["findings"]
    finally:
        manifest.write_text(shared)
    assert ["output-missing", "access.entries.0", line] in [finding[:3] for finding in findings]


def test_a_stack_with_no_cluster_is_a_finding(project):
    result = seen_by_the_program(project.stack("empty", "config:\n  aws:region: us-east-1\n"))
    assert [finding[0] for finding in result["findings"]] == ["config-missing"]


def test_a_file_that_pulumi_did_not_read_lends_no_lines(project):
    stack = project.stack("elsewhere", STACK + "    nodeGrups: {}\n")
    other = stack.file.with_name("other.yaml")
    other.write_text(stack.file.read_text().replace("demo", "other"))
    result = seen_by_the_program(stack, f"--config-file={other}")
    assert [finding[:3] for finding in result["findings"]] == [["key-unknown", "nodeGrups", None]]
