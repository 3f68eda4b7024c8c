"""The patched cloud under the real AWS provider, which reads back far more than any one scenario does."""

from pathlib import Path


def instances(sandbox):
    return {line for line in sandbox.control.inventory() if line.startswith("ec2 instance ")}


def test_what_surrounds_a_cluster_is_created_edited_in_place_and_destroyed_without_drift(sandbox):
    stack = sandbox.project(Path(__file__).parent / "surroundings").stack("dev")
    stack.up()
    assert stack.preview("--refresh").changes == []
    first = instances(sandbox)

    stack.configure({"surroundings:edited": True})
    assert {step.op for step in stack.up().changes} == {"update"}
    assert stack.preview("--refresh").changes == []
    assert len(first) == len(instances(sandbox) - first) == 2

    stack.destroy()
    (key,) = sandbox.control.inventory()
    assert key.startswith("kms key ")
    assert key.endswith(" PendingDeletion")
