"""What may reach a node group's nodes."""

from typing import Annotated

from pydantic import Field

from ekspath.spec.base import Choice, Spec, option, required
from ekspath.spec.values import (
    Cidr,
    Count,
    Many,
    Ref,
    SecurityGroupId,
)

Port = Annotated[Count, Field(ge=0, le=65535)]


class Protocol(Choice):
    TCP = "tcp"
    UDP = "udp"
    ALL = "all"


class IngressSpec(Spec):
    """Traffic that may reach a group's nodes."""

    port: Port | None = option(None, "The port, or the first of a range. Required unless the protocol is `all`.")
    to_port: Port | None = option(None, "The last port of a range.")
    protocol: Protocol = option("tcp", "The protocol.")
    cidrs: Many[Cidr] = option([], "Ranges that it may come from.")
    security_groups: Many[SecurityGroupId] = option([], "Security groups that it may come from.")

    @property
    def ports(self) -> tuple[int, int]:
        return self.port or 0, self.to_port or self.port or 0


class SshSpec(Spec):
    """SSH access to a group's nodes (RDP on Windows)."""

    key_name: Ref = required("ops", "An EC2 key pair.")
    cidrs: Many[Cidr] = required(["10.8.0.0/16"], "Ranges that may connect.", min_length=1)
