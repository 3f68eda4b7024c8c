"""Instance types by their attributes."""

from ekspath.spec.base import Choice, Spec, option, required
from ekspath.spec.values import Count


class Architecture(Choice):
    X86_64 = "x86_64"
    ARM64 = "arm64"


class InstanceSelectorSpec(Spec):
    """Instance types of one size, without accelerators. They are chosen when the group is created, and then kept."""

    vcpus: Count = required(2, "The number of vCPUs.", ge=1)
    memory: float = required(8, "GiB of memory, as a number.", gt=0, lt=100_000)
    architecture: Architecture = option("x86_64", "The processor's architecture.")

    @property
    def attributes(self) -> tuple[int, float, str]:
        return self.vcpus, self.memory, self.architecture.value
