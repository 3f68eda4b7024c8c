"""Checks of the key that opens a group's nodes."""

from ekspath.checks.registry import Problem, Problems, each_group, error
from ekspath.plan.node_group import GroupPlan


@error("ssh-key-invalid", each_group)
def ssh_key_invalid(group: GroupPlan) -> Problems:
    """`ssh` does not give one key that the nodes can use."""
    ssh, path = group.spec.ssh, group.path("ssh")
    if ssh and (ssh.key_name is None) == (ssh.public_key is None):
        yield Problem(path, "A node takes one key: either `keyName` or `publicKey`.", "give one of them.")
    elif ssh and group.spec.os.is_windows and (ssh.public_key or "").startswith("ssh-ed25519"):
        yield Problem((*path, "publicKey"), "EC2 takes no ED25519 key for a Windows instance.", "use an RSA key.")
